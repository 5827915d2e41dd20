"""Builds the files that do not depend on any result: assets, Method and the user's own pages."""

from collections.abc import Iterator
from functools import partial
from importlib.resources import files

from benchsite.render.blocks import Block, Heading
from benchsite.render.writers.svg import chart_styles
from benchsite.site.addresses import METHOD
from benchsite.site.builder.state import BuildState
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.prose import user_page_address, user_page_title
from benchsite.site.source import UserPage

# The scripts are joined into one, because a page that is opened from a file cannot load modules.
# The parts only define things, in any order, and this last one starts them.
_LAST_SCRIPT = "start.js"
_SCRIPT_START = '// Every page can be read without this script.\n"use strict";\n'


def write_static_files(state: BuildState) -> None:
    """Write the files. Call this last, because it also copies the images that other pages use."""
    state.cache.write_if_changed(state.site_key, partial(_built_in_files, state.context))
    for page in state.source.settings.user_pages:
        _write_user_page(page, state)
    state.cache.write(state.context.prose.images.items())


def _built_in_files(context: Context) -> Files:
    """Yield the Method page, the style sheet, the script and the icon."""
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
    yield "assets/icon.svg", _read_asset("icon.svg")
    # Without this file, GitHub Pages would convert each Markdown page over its HTML edition.
    yield ".nojekyll", ""


def site_script() -> str:
    """Return the site's script, which is all the files under assets/script, one after another."""
    names = sorted(_script_names("script"), key=lambda name: (name.endswith(_LAST_SCRIPT), name))
    return "\n".join([_SCRIPT_START, *map(_read_asset, names)])


def _script_names(folder: str) -> Iterator[str]:
    """Yield the path from the assets folder of each script in a folder, or below it."""
    for entry in (files("benchsite.site") / "assets" / folder).iterdir():
        if entry.is_dir():
            yield from _script_names(f"{folder}/{entry.name}")
        elif entry.name.endswith(".js"):
            yield f"{folder}/{entry.name}"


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
