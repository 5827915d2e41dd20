"""Results for a run that is not to be kept: it reads a project's runs, and writes elsewhere."""

from dataclasses import replace
from pathlib import Path

from benchsite.store.bundle import Bundle
from benchsite.store.results import Results


class TemporaryResults(Results):
    """This writes its journals and its new bundles to a temporary folder."""

    def __init__(self, results: Results, temporary_folder: Path) -> None:
        super().__init__(results.root, results.settings, results.renames)
        self._temporary_folder = temporary_folder

    @property
    def state_folder(self) -> Path:
        """Return the temporary folder."""
        return self._temporary_folder

    def in_memory(self, bundle: Bundle) -> Bundle:
        """Return a copy of a new bundle that can still be read once the folder is gone."""
        files = (self.root / bundle.path).iterdir()
        content_by_name = {file.name: file.read_bytes() for file in files}
        return replace(bundle, path="", read_file=content_by_name.get)

    def _model_folder(self, suite: str, model: str) -> Path:
        return self._temporary_folder / "bundles"

    def _staging_folder(self) -> Path:
        return self._temporary_folder / "staging"
