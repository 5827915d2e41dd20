"""The Python files that a converted project needs: its adapters, and the user's own."""

from importlib.resources import files
from pathlib import Path

from benchsite.conversion.names import relative_path, unused_path
from benchsite.models.function_source import FunctionSource, source_files
from benchsite.suites.discover import SUITES_FOLDER

_ADAPTERS_PACKAGE = "benchsite.conversion.promptfoo.adapters"


class Attachments:
    """This keeps track of the files that the checks and the models refer to."""

    def __init__(self, folder: Path) -> None:
        """`folder` is where benchsite.yaml will be."""
        self.folder = folder
        self.adapters: dict[Path, str] = {}
        """This has the text of each adapter that has been referred to."""
        self.watched: list[str] = []
        """These are the files of the Python assertions, relative to the suite."""
        self._watched_modules: set[Path] = set()

    def function(self, adapter: str, name: str) -> str:
        """Return `file.py:name` for a function in one of the modules of `adapters`.

        The provider's adapter is written beside the settings, and the others beside the suite.
        """
        folder = self.folder if adapter == "provider" else self.folder / SUITES_FOLDER
        path = unused_path(folder / f"promptfoo_{adapter}.py")
        if path not in self.adapters:
            module = files(_ADAPTERS_PACKAGE) / f"{adapter}.py"
            self.adapters[path] = module.read_text(encoding="utf-8")
        return f"{path.name}:{name}"

    def watch(self, path: Path) -> str:
        """Make the suite watch a Python file, and return that file's path relative to the suite."""
        folder = self.folder / SUITES_FOLDER
        if path not in self._watched_modules:
            self._watched_modules.add(path)
            self.watched = sorted({*self.watched, *files_to_watch(path, folder)})
        return relative_path(path, folder)


def files_to_watch(path: Path, folder: Path) -> list[str]:
    """Return a Python file and the files beside it that it imports, relative to `folder`."""
    path = path.resolve()
    source = FunctionSource(module=path.stem, name="", search_path=[path.parent], file=path)
    return [relative_path(file, folder) for file in source_files(source)]
