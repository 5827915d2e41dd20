"""The files that a converted project needs: its adapters, and the user's own."""

import json
import re
from importlib.resources import files
from pathlib import Path

from benchsite.conversion.names import relative_path, unused_path
from benchsite.conversion.promptfoo.source import Source
from benchsite.files.text import display_path
from benchsite.models.function_source import FunctionSource, source_files
from benchsite.suites.discover import SUITES_FOLDER

_ADAPTERS_PACKAGE = "benchsite.conversion.promptfoo.adapters"
_FOLDER_SETTING = "PROMPTFOO_FOLDER = {}"
_START_OF_ENTRY_FILE = '''\
"""Loads a provider that was written for promptfoo, so that benchsite can call it."""

from {adapter} import load_provider

'''


class Attachments:
    """This keeps track of the files that the checks and the models refer to."""

    def __init__(self, folder: Path, source: Source) -> None:
        """`folder` is where benchsite.yaml will be."""
        self.folder = folder
        self.watched: list[str] = []
        """These are the files of the Python assertions, relative to the suite."""
        self._source = source
        self._texts: dict[Path, str] = {}
        """This has the text of each adapter and entry file that has been referred to."""
        self._entry_files: dict[Path, Path] = {}
        """This has the entry file for each file of a Python provider."""
        self._watched_modules: set[Path] = set()

    def function(self, adapter: str, name: str) -> str:
        """Return `file.py:name` for a function in one of the modules of `adapters`."""
        return f"{self._adapter_path(adapter).name}:{name}"

    def _adapter_path(self, adapter: str) -> Path:
        """Return where an adapter goes: beside the settings for a provider, or else the suite."""
        folder = self.folder if adapter == "provider" else self.folder / SUITES_FOLDER
        path = unused_path(folder / f"promptfoo_{adapter}.py")
        if path not in self._texts:
            text = (files(_ADAPTERS_PACKAGE) / f"{adapter}.py").read_text(encoding="utf-8")
            promptfoo_folder = _quoted(relative_path(self._source.folder, folder))
            self._texts[path] = text.replace(
                _FOLDER_SETTING.format('".."'), _FOLDER_SETTING.format(promptfoo_folder)
            )
        return path

    def entry_file(self, provider_file: Path, function_name: str) -> Path:
        """Return the small file that offers a provider's function to benchsite, by the same name.

        Importing that file imports the provider's, so a missing library stops a run at its start.
        """
        if provider_file not in self._entry_files:
            stem = re.sub(r"\W", "_", provider_file.stem)
            new_path = unused_path(self.folder / f"promptfoo_load_{stem}.py", self._texts)
            adapter = self._adapter_path("provider").stem
            self._texts[new_path] = _START_OF_ENTRY_FILE.format(adapter=adapter)
            self._entry_files[provider_file] = new_path

        path = self._entry_files[provider_file]
        file_name = _quoted(relative_path(provider_file, self.folder))
        line = f"{function_name} = load_provider({file_name}, {_quoted(function_name)})\n"
        if line not in self._texts[path]:
            self._texts[path] += line
        return path

    def files_for(self, functions: list[str]) -> dict[Path, str]:
        """Return the text of each file that is needed by these values of `function`."""
        file_names = {Path(function.rpartition(":")[0]).name for function in functions}
        if any(path.name in file_names for path in self._entry_files.values()):
            file_names.add(self._adapter_path("provider").name)
        return {path: text for path, text in self._texts.items() if path.name in file_names}

    def watch(self, path: Path) -> str:
        """Make the suite watch a Python file, and return that file's path relative to the suite."""
        folder = self.folder / SUITES_FOLDER
        if path not in self._watched_modules:
            self._watched_modules.add(path)
            self.watched = sorted({*self.watched, *files_to_watch(path, folder)})
        return relative_path(path, folder)

    def note_if_outside(self, path: Path, where: str) -> None:
        """Note a file that the new project uses where it is, if that is outside the project."""
        if not path.resolve().is_relative_to(self.folder.resolve()):
            reason = (
                "It is outside the new project, which uses it by a relative path. "
                "Keep both in one repository, or CI and other clones will lack it."
            )
            self._source.notes.change(f"file {display_path(path)}", where, reason)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def files_to_watch(path: Path, folder: Path) -> list[str]:
    """Return a Python file and the files beside it that it imports, relative to `folder`."""
    path = path.resolve()
    source = FunctionSource(module=path.stem, name="", search_path=[path.parent], file=path)
    return [relative_path(file, folder) for file in source_files(source)]
