"""The workflows that `init --github` writes."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from jinja2 import Environment, PackageLoader

from benchsite.errors import UserError
from benchsite.records.names import safe_name

_SOURCE = re.compile(r"git\+(https|ssh|file)://[\w.~:/@%+#=-]+|\.")


@dataclass(frozen=True, kw_only=True)
class Choices:
    measure: bool
    """CI runs the benchmarks. Otherwise people do, and CI needs no secret."""
    nightly: bool
    source: str | None
    """What pip installs benchsite from."""
    branch: bool
    """There is a results branch."""
    trunk: str
    folder: str
    """The project's, from the top of the repository."""
    variables: Sequence[str]
    """Those that hold keys. Each is given the secret of the same name."""


def workflows(choices: Choices) -> dict[str, str]:
    """By file name."""
    # Actions has taken Jinja's usual braces.
    environment = Environment(
        "<%",
        "%>",
        "<<",
        ">>",
        loader=PackageLoader("benchsite.github"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    names = ["review", "comment", "publish", *["drift"] * choices.nightly]
    suffix = "" if choices.folder == "." else f"-{safe_name(choices.folder)}"
    values = vars(choices) | {"suffix": suffix}
    return {
        f"benchsite-{n}{suffix}.yml": environment.get_template(f"{n}.yml").render(values)
        for n in names
    }


def pip_source(written: str | None) -> str | None:
    """What was written or, failing that, the git URL and commit that this benchsite was installed from."""
    if written is not None:
        source = written if written.startswith(("git+", ".")) else f"git+{written}"
        if not _SOURCE.fullmatch(source) or re.match(r"git\+https://[^/]*@", source):
            raise UserError(
                "--source: give benchsite's git URL, with no password, as in git+https://HOST/PATH@COMMIT."
            )
        return source
    try:
        origin = json.loads(metadata.distribution("benchsite").read_text("direct_url.json") or "{}")
        source = f"git+{re.sub(r'//[^/]*@', '//', origin['url'])}@{origin['vcs_info']['commit_id']}"
    except (metadata.PackageNotFoundError, KeyError, ValueError):
        return None
    return source if source.startswith("git+https://") and _SOURCE.fullmatch(source) else None
