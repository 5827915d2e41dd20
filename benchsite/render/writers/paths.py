"""Makes links relative, so that a site works from a file and under any sub-path."""

from functools import lru_cache


def relative_url(target: str, current_page: str, page_suffix: str) -> str:
    """Return the link that leads from `current_page` to `target`.

    Both are given from the site's root. A page has no suffix, as in "suites/sums", and gets
    `page_suffix` (".html" or ".md") here. A target that starts with "/" is a file, and keeps its
    name. A target may end with "?query" or with "#anchor".
    """
    if "?" in target:
        page, _, query = target.partition("?")
        return f"{relative_url(page, current_page, page_suffix)}?{query}"

    path, hash_sign, anchor = target.partition("#")
    if not path or path == current_page:
        if anchor:
            return f"#{anchor}"
        return current_page.rpartition("/")[2] + page_suffix

    target_file = path[1:] if path.startswith("/") else path + page_suffix
    folder, _, _name = current_page.rpartition("/")
    return _path_from(folder, target_file) + hash_sign + anchor


@lru_cache(maxsize=4096)
def _path_from(folder: str, file: str) -> str:
    """Return the path that leads from a folder to a file."""
    # Climb from the folder to the first one that holds the file. This is much faster than
    # posixpath.relpath, which matters because a site has many thousands of links.
    steps_up = ""
    while folder and not file.startswith(f"{folder}/"):
        folder = folder.rpartition("/")[0]
        steps_up += "../"
    return steps_up + file.removeprefix(f"{folder}/")
