"""Relative links, so that a site works from a file and under any sub-path."""


def relative(target: str, here: str, suffix: str) -> str:
    """`target` as seen from the page `here`. A target that starts with / is a file, not a page."""
    path, mark, anchor = target.partition("#")
    if not path or path == here:
        return f"#{anchor}" if anchor else here.rpartition("/")[2] + suffix
    file = path[1:] if path.startswith("/") else path + suffix
    folder = here.rpartition("/")[0]
    ups = ""
    while folder and not file.startswith(f"{folder}/"):
        folder, ups = folder.rpartition("/")[0], ups + "../"
    return ups + file[len(folder) + bool(folder) :] + mark + anchor
