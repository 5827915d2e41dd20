"""Reading the files that a suite's or an item's options name.

An "attachment" is an image or an audio file that is sent with a prompt. A "fixture" is the text of
a file that the model's file tools can see.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchsite.errors import UserError
from benchsite.files.media import image_facts, sound_facts
from benchsite.files.text import display_path, read_bytes, read_text

_Facts = dict[str, Any]


class FileLoader:
    """Replaces file names in options by the files' text or description."""

    def __init__(self, folder: Path, files_read: list[Path]) -> None:
        """File names are relative to `folder`. Each file is added to `files_read` when read."""
        self._folder = folder
        self._files_read = files_read
        self._facts_by_path: dict[Path, _Facts] = {}
        self.attachments_by_hash: dict[str, Path] = {}

    def load_into(self, options: dict[str, Any], where: str) -> None:
        """Change `options` in place, so that they name no file. `where` starts any error.

        The text of each of `fixture_files` is added to `fixtures`. Each name in `images` and
        `audio` is replaced by facts about the file, such as its type and hash.
        """
        try:
            for fixture_path, name in options.pop("fixture_files", {}).items():
                path = self._folder / name
                options.setdefault("fixtures", {})[fixture_path] = read_text(path)
                self._files_read.append(path)
            if "images" in options:
                options["images"] = [self._attach(name, image_facts) for name in options["images"]]
            if "audio" in options:
                options["audio"] = self._attach(options["audio"], sound_facts)
        except UserError as error:
            raise UserError(f"{where}: {error}") from None

    def _attach(self, name: str, describe: Callable[[bytes], _Facts]) -> _Facts:
        """Return facts about an attachment, which is read only once however many items use it."""
        path = self._folder / name
        if path not in self._facts_by_path:
            try:
                facts = describe(read_bytes(path))
            except ValueError as error:
                raise UserError(f"{display_path(path)} is {error}. Convert it.") from None
            self._facts_by_path[path] = {"name": path.name, **facts}
            self.attachments_by_hash[facts["sha256"]] = path
            self._files_read.append(path)
        return self._facts_by_path[path]
