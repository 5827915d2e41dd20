"""Builds the files that do not depend on any result: assets, Method and the user's own pages."""

from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable

from benchsite.render.blocks import Block, Heading
from benchsite.render.writers.svg import chart_styles
from benchsite.site.addresses import METHOD
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.prose import user_page_address, user_page_title
from benchsite.site.source import UserPage

# The other scripts only define things, in any order, and this one starts them.
_LAST_SCRIPT = "start.js"
_SCRIPT_START = '"use strict";\n'


def write_static_files(state: BuildState) -> None:
    """Write the files. Call this last, because it also copies the images that other pages use."""
    state.cache.write_if_changed(state.site_key, partial(_built_in_files, state.context))
    for page in state.source.settings.user_pages:
        _write_user_page(page, state)
    state.cache.write(state.context.prose.images.items())


def _built_in_files(context: Context) -> Files:
    """Yield the Method page, the style sheet, the scripts and the icon."""
    method = context.prose.render(_read_asset("method.md"), "", METHOD)
    yield from context.shell.page(METHOD, "Method", [method])

    style_sheets = [
        _read_asset("site.css"),
        _read_asset("boards.css"),
        _read_asset("views.css"),
        chart_styles(),
        context.settings.extra_css,
    ]
    yield "assets/site.css", "\n".join(style_sheets)
    yield "assets/site.js", site_script()
    yield "assets/views.js", views_script()
    yield "assets/icon.svg", _read_asset("icon.svg")
    # Without this file, GitHub Pages would convert each Markdown page over its HTML edition.
    yield ".nojekyll", ""


def site_script() -> str:
    """Return the script of every page, which is the files directly in assets/script."""
    return _joined_scripts(_script_folder().iterdir())


def views_script() -> str:
    """Return the further script of the pages that the browser draws, from the folders in there."""
    folders = [entry for entry in _script_folder().iterdir() if entry.is_dir()]
    return _joined_scripts(file for folder in folders for file in folder.iterdir())


def _script_folder() -> Traversable:
    return files("benchsite.site") / "assets" / "script"


def _joined_scripts(entries: Iterable[Traversable]) -> str:
    """Return the scripts among these files as one, because a local page cannot load modules."""
    scripts = [entry for entry in entries if entry.name.endswith(".js")]
    scripts.sort(key=lambda script: (script.name == _LAST_SCRIPT, script.name))
    texts = [script.read_text(encoding="utf-8") for script in scripts]
    return "\n".join([_SCRIPT_START, *texts])


def _write_user_page(page: UserPage, state: BuildState) -> None:
    """Write one of the files under `pages:`, adding a heading if it does not start with one."""
    address = user_page_address(page)
    title = user_page_title(page)
    blocks: list[Block] = []
    if not page.markdown.lstrip().startswith("# "):
        blocks.append(Heading(1, title))
    blocks.append(state.context.prose.render(page.markdown, page.path, address))
    state.write_page(address, title, blocks)


def _read_asset(name: str) -> str:
    return (files("benchsite.site") / "assets" / name).read_text(encoding="utf-8")
