"""Works out the *source*: the git URL that a workflow installs benchsite from."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from benchsite.errors import UserError
from benchsite.store.git import Repo

# The source is pasted into a workflow, so it may only be "." or a git URL of harmless characters.
_SAFE_SOURCE = re.compile(r"git\+(https|ssh|file)://[\w.~:/@%+#=-]+|\.")
_HTTPS_SOURCE_WITH_CREDENTIALS = re.compile(r"git\+https://[^/]*@")
# This matches the "//user:password@" of a URL.
_URL_CREDENTIALS = re.compile(r"//[^/]*@")
# This matches the start of git's short form of an SSH address, as in "git@HOST:PATH".
_SHORT_SSH_ADDRESS = re.compile(r"^git@([\w.-]+):")
_PINNED_COMMIT = re.compile(r"@[0-9a-f]{7,64}$")


def checked_source(requested: str) -> str:
    """Return the value of `--source` as pip takes it. Raise UserError if it is not safe."""
    source = requested
    if not source.startswith(("git+", ".")):
        source = f"git+{source}"
    if not _SAFE_SOURCE.fullmatch(source) or _HTTPS_SOURCE_WITH_CREDENTIALS.match(source):
        raise UserError(
            "--source must be benchsite's git URL, without a user name or password, "
            "as in git+https://HOST/PATH@COMMIT."
        )
    return source


def renewed_source(earlier: str | None) -> str | None:
    """Return this installation's source, unless the workflows name another repository or a branch.

    Renewed workflows may use flags that the commit which they were pinned to does not have.
    """
    own = _source_of_this_installation()
    if own is None or earlier is None:
        return own or earlier
    is_same_repository = _PINNED_COMMIT.sub("@", own) == _PINNED_COMMIT.sub("@", earlier)
    return own if is_same_repository else earlier


def _source_of_this_installation() -> str | None:
    """Return the HTTPS git URL and the commit that this benchsite came from, if that is known."""
    try:
        direct_url_file = metadata.distribution("benchsite").read_text("direct_url.json")
        origin = json.loads(direct_url_file or "{}")
        if "vcs_info" in origin:
            return _https_source(origin["url"], origin["vcs_info"]["commit_id"])
        folder = Path(url2pathname(urlsplit(origin["url"]).path))
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return None
    return source_of_clone(folder)


def source_of_clone(folder: Path) -> str | None:
    """Return where a clone of benchsite came from, if what is checked out can be fetched there."""
    repo = Repo.find(folder) if folder.is_dir() else None
    if repo is None or repo.top != folder.resolve():
        return None
    url = repo.try_run("remote", "get-url", "origin")
    commit = repo.resolve("HEAD")
    if url is None or commit is None:
        return None
    if not repo.try_run("branch", "--remotes", "--contains", commit, "--list", "origin/*"):
        return None
    return _https_source(_SHORT_SSH_ADDRESS.sub(r"https://\1/", url), commit)


def _https_source(url: str, commit: str) -> str | None:
    """Return the source for a commit at a URL, or None unless that is a plain HTTPS address."""
    source = f"git+{_URL_CREDENTIALS.sub('//', url)}@{commit}"
    if source.startswith("git+https://") and _SAFE_SOURCE.fullmatch(source):
        return source
    return None
