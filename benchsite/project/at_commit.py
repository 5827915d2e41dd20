"""What the project's files said at a revision."""

from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from benchsite.config import FILE_NAME, Config, GateSettings, parse_config
from benchsite.errors import UserError
from benchsite.files.document import Document, parse_document
from benchsite.files.schema import validate
from benchsite.files.text import decode
from benchsite.project.project import Project
from benchsite.records.run import Gates, Run


class ProjectAtCommit:
    """A file that was not there, or that today's version cannot read, counts as saying nothing."""

    def __init__(self, project: Project, commit: str | None) -> None:
        self._project = project
        self._commit = commit
        self._suites: dict[str, Document | None] = {}

    @cached_property
    def config(self) -> Config:
        with suppress(UserError):
            if data := self._bytes(self._project.file.path or self._project.root / FILE_NAME):
                return _config(data)
        return Config()

    def suite(self, run: Run) -> Document | None:
        if (source := run.settings.source) and source not in self._suites:
            self._suites[source] = None
            with suppress(UserError):
                if data := self._bytes(self._project.root / source):
                    self._suites[source] = parse_document(decode(data, source), source)
        return self._suites.get(source or "")

    def gates(self, run: Run) -> Gates:
        """As the files set them, or else as the run recorded them."""
        with suppress(UserError):
            if (document := self.suite(run)) and isinstance(document.data, dict):
                own = validate(GateSettings, document.data.get("gates") or {}, document.where)
                return own.over(self.config.gates.over(Gates()))
        return run.settings.gates

    def has_left(self, run: Run) -> bool:
        """Its suite or its model was in the files then, and is not now."""
        project = self._project
        if run.model in self.config.models and run.model not in project.config.models:
            return True
        return (
            project.suite_file(run.suite, run.settings.source) is None
            and self.suite(run) is not None
        )

    def _bytes(self, path: Path) -> bytes | None:
        repo = self._project.results.repo
        return (
            repo.blob(f"{self._commit}:{inside}")
            if self._commit and repo and (inside := repo.inside(path))
            else None
        )


@lru_cache(maxsize=8)
def _config(data: bytes) -> Config:
    return parse_config(parse_document(decode(data, FILE_NAME), FILE_NAME))
