"""What `init` writes."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template

from benchsite.config import FILE_NAME
from benchsite.files.text import display_path, read_text
from benchsite.github.workflows import Choices, workflows
from benchsite.project.project import Project
from benchsite.suites.discover import FOLDER, suite_paths

_BRANCH = """
# Runs are committed to this branch, so that CI can store them though the main one is protected.
results: {{branch: {}}}
"""
_SCHEMAS = ".schemas"
_IGNORED = ("/.benchsite/", "/site/")
# Keeps a bundle's long files folded in a pull request, so that they do not use up its diff view.
_ATTRIBUTES = (
    "/results/**/*.jsonl linguist-generated=true",
    f"/{_SCHEMAS}/* linguist-generated=true",
)


def initialise(
    folder: Path, *, model: str, base_url: str, api_key_env: str | None, branch: str | None = None
) -> dict[Path, str]:
    """What became of each file: created, updated or kept. Nothing is overwritten."""
    key = f"api_key_env: {api_key_env}" if api_key_env else "# api_key_env: OPENAI_API_KEY"
    config = Template(_template("benchsite.yaml")).substitute(
        model=json.dumps(model), base_url=json.dumps(base_url), key=key
    )
    config += _BRANCH.format(branch) if branch else ""
    suites = suite_paths(folder / FOLDER)
    config_path = next(folder.glob("benchsite.yml"), folder / FILE_NAME)
    suite_path = suites[0] if suites else folder / FOLDER / "starter.yaml"
    return {
        config_path: _create(config_path, config),
        suite_path: _create(suite_path, _template("starter.yaml")),
        **{
            path: _create(path, _schema(path.name))
            for path in (folder / _SCHEMAS / f"{n}.json" for n in ("config", "suite"))
        },
        folder / ".gitignore": _add_lines(folder / ".gitignore", _IGNORED),
        folder / ".gitattributes": _add_lines(folder / ".gitattributes", _ATTRIBUTES),
    }


def add_workflows(
    project: Project, *, measure: bool, nightly: bool, source: str | None
) -> dict[Path, str]:
    repo = project.results.repo
    trunk = repo and (
        repo.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    ).removeprefix("origin/")
    if repo and not trunk:
        trunk = next(filter(repo.resolve, ("main", "master")), None) or repo.ask(
            "symbolic-ref", "--short", "HEAD"
        )
    choices = Choices(
        measure=measure,
        nightly=nightly,
        source=source,
        branch=project.config.results.branch is not None,
        trunk=trunk or "main",
        folder=(repo and repo.inside(project.root)) or ".",
        variables=key_variables(project),
    )
    home = Path(display_path((repo.top if repo else project.root) / ".github" / "workflows"))
    return {home / name: _create(home / name, text) for name, text in workflows(choices).items()}


def key_variables(project: Project) -> list[str]:
    models = (project.config.models[name] for name in project.active_models)
    servers = (
        name
        for s in project.config.mcp_servers.values()
        for name in (*s.env, s.api_key_env)
        if name
    )
    return sorted({*servers, *(variable for model in models for variable in model.variables)})


def _template(name: str) -> str:
    return (files("benchsite.project") / "templates" / name).read_text(encoding="utf-8")


def _schema(name: str) -> str:
    return (files("benchsite") / "schemas" / name).read_text(encoding="utf-8")


def _create(path: Path, text: str) -> str:
    if path.exists():
        return "kept"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return "created"


def _add_lines(path: Path, lines: tuple[str, ...]) -> str:
    if not path.exists():
        return _create(path, "".join(f"{line}\n" for line in lines))
    text = read_text(path)
    present = {line.strip().strip("/") for line in text.split("\n")}
    # Rules for parts of a folder mean that the user has chosen what to keep in it.
    missing = [
        line
        for line in lines
        if not any(f"{rule}/".startswith(f"{line.strip('/')}/") for rule in present)
    ]
    if missing:
        opening = "\n" if text and not text.endswith("\n") else ""
        with path.open("ab") as file:
            file.write((opening + "".join(f"{line}\n" for line in missing)).encode())
    return "updated" if missing else "kept"
