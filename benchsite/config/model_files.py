"""Reads the YAML files in a project's models/ folder, each of which may define one model.

Other tools use a folder of that name too. So a file that cannot be read is not an error yet:
`config.model_folder` first decides whether the files are meant for benchsite.
"""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath

from benchsite.errors import UserError
from benchsite.files.document import Document, parse_document
from benchsite.files.text import decode, display_path, read_bytes

MODELS_FOLDER = "models"

_YAML_SUFFIXES = (".yaml", ".yml")
_MAX_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class ModelFile:
    """This is one YAML file in models/."""

    file_name: str
    """This is the file's name in that folder, such as "small.yaml"."""
    document: Document
    """Its data is None if the file is empty, or could not be parsed."""
    text: str = ""
    problems: tuple[str, ...] = ()
    """These say why the file cannot be used, if it cannot."""

    @property
    def stem(self) -> str:
        """Return the file's name without its suffix, which is the default name of its model."""
        return PurePath(self.file_name).stem


def is_yaml_name(file_name: str) -> bool:
    """Return whether a file in models/ is YAML, and is not hidden."""
    return file_name.lower().endswith(_YAML_SUFFIXES) and not file_name.startswith(".")


def read_model_files(project_folder: Path) -> list[ModelFile]:
    """Return the YAML files that are directly in the project's models/, in order of name."""
    files = []
    for path in sorted((project_folder / MODELS_FOLDER).glob("*"), key=lambda path: path.name):
        if is_yaml_name(path.name) and not path.is_dir():
            files.append(_read_model_file(path, project_folder))
    return files


def _read_model_file(path: Path, project_folder: Path) -> ModelFile:
    """Return one file, with any reason why it cannot be used."""
    shown_name = display_path(path)
    try:
        file = parse_model_file(path.name, shown_name, _content_of(path))
    except UserError as error:
        file = ModelFile(path.name, Document(shown_name, None), problems=tuple(error.problems))

    # Unlike Path.resolve, this does not raise an error for a link that leads to itself.
    target = Path(os.path.realpath(path))
    if target.is_relative_to(project_folder):
        return file
    problem = (
        f"{shown_name}: a symbolic link leads out of the project to this file, so no other clone "
        f"has it. Put the file itself in {MODELS_FOLDER}/."
    )
    return ModelFile(path.name, file.document, file.text, (problem,))


def _content_of(path: Path) -> bytes:
    """Return a file's content. Raise UserError if it is not an ordinary file, or is unreadable."""
    if not path.is_file():
        raise UserError(f"{display_path(path)}: this does not lead to a file. Remove it.")
    return read_bytes(path)


def parse_model_file(file_name: str, shown_name: str, content: bytes) -> ModelFile:
    """Return the file that has this content. Messages call it `shown_name`."""
    text = ""
    try:
        if len(content) > _MAX_BYTES:
            raise UserError(f"{shown_name}: this is too large for a model's settings. Move it.")
        text = decode(content, shown_name)
        return ModelFile(file_name, parse_document(text, shown_name), text)
    except UserError as error:
        return ModelFile(file_name, Document(shown_name, None), text, tuple(error.problems))
