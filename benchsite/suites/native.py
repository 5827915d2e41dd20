"""Opening a suite in benchsite's own ("native") format.

Its items are listed in the file, made from a data set by templates, or made from recorded
conversations. Each way yields "drafts" of items, which `SuiteBuilder` turns into the suite.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.document import Document
from benchsite.files.schema import validate
from benchsite.files.table_source import TableKeys
from benchsite.suites.builder import SuiteBuilder
from benchsite.suites.draft import Draft, RawCheck, item_content, labelled_items, with_system_prompt
from benchsite.suites.native_spec import BaseSuiteSpec, ItemSpec, SuiteSpec
from benchsite.suites.prompt_files import prompt_files, refuse_file_references, with_prompt_files
from benchsite.suites.suite import LoadContext, Suite, SuiteFile, SuiteMetadata

_ITEM_SOURCES = ("items", "dataset", "replay", "reader")
_OTHER_WORDS_FOR_ITEMS = ("cases", "test_cases", "tests", "examples", "questions", "samples")
_KEYS_OF_OWN_INPUT = ("prompt", "messages", "input", "audio")

_MakeDraft = Callable[[ItemSpec, list[RawCheck], str], Draft]
"""This takes an item, its own checks and its `file:line`, and returns its draft."""


def open_native(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    """Validate a native suite's top-level keys. Its items are read when the result is loaded."""
    if not isinstance(document.data, dict):
        raise UserError(
            f"{document.where()}: a suite is a mapping. Start it with `items:` or `dataset:`."
        )
    _refuse_other_words_for_items(document)
    spec = validate(SuiteSpec, document.data, document.where)
    metadata = metadata_of(spec, path, spec.dataset)
    return SuiteFile(metadata, lambda: _load(metadata, spec, document, load_context))


def _load(
    metadata: SuiteMetadata, spec: SuiteSpec, document: Document, load_context: LoadContext
) -> Suite:
    """Read the files that hold the suite's prompts, and then its items."""
    refuse_file_references(spec, document.where)
    refuse_table_keys_without_table(spec, spec.dataset, document)
    paths = prompt_files(spec, metadata.path.parent)
    if paths:
        document = with_prompt_files(document, paths)
        spec = validate(SuiteSpec, document.data, document.where)

    builder = SuiteBuilder(metadata, spec, document.where, load_context)
    builder.files += paths.values()
    builder.warnings += document.warnings
    return _build_suite(builder)


def refuse_table_keys_without_table(
    spec: TableKeys, dataset: str | None, document: Document
) -> None:
    """Raise `UserError` if a suite says how its `dataset:` is written, and has none."""
    keys = spec.stated_table_keys()
    if isinstance(spec, SuiteSpec):
        keys += [key for key in ("decimal", "ignore_columns") if getattr(spec, key)]
    if keys and not dataset:
        raise UserError(
            f'{document.where([keys[0]])}: "{keys[0]}" describes the file of a `dataset:`, and '
            "this suite has none. Remove it."
        )


def _refuse_other_words_for_items(document: Document) -> None:
    """Raise `UserError` for a key such as `cases`, which is too unlike `items` to be suggested."""
    for key in _OTHER_WORDS_FOR_ITEMS:
        if key in document.data:
            meant_key = "dataset" if isinstance(document.data[key], str) else "items"
            raise UserError(
                f'{document.where([key])}: unknown key "{key}". Did you mean "{meant_key}"?'
            )


def metadata_of(spec: BaseSuiteSpec, path: Path, dataset: str | None = None) -> SuiteMetadata:
    """Return a suite's id, title and gates. The default id is the file's name with no suffix."""
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    return SuiteMetadata(
        id=spec.id or stem or path.name,
        path=path,
        title=spec.title,
        description=spec.description,
        reference=spec.reference,
        private=spec.private,
        was=spec.was,
        gates=spec.gates,
        dataset=path.parent / dataset if dataset else None,
    )


def _build_suite(builder: SuiteBuilder) -> Suite:
    """Build the suite from its one source of items. Raise `UserError` if it has none, or two."""
    spec = builder.spec
    where = builder.where
    sources = [key for key in _ITEM_SOURCES if getattr(spec, key)]
    if not sources:
        raise UserError(f"{where(['items'])}: the suite has no items. Add `items:` or `dataset:`.")
    if len(sources) > 1:
        raise UserError(
            f'{where([sources[1]])}: the suite has both "{sources[0]}" and "{sources[1]}". '
            "Keep one."
        )

    # The imports below are local so that a suite of inline items does not wait for them.
    if spec.dataset or spec.reader:
        from benchsite.suites.dataset import dataset_drafts
        from benchsite.suites.item_template import TEMPLATED_OPTIONS

        return builder.build(dataset_drafts(builder), TEMPLATED_OPTIONS)
    if _has_items_for_templates(builder):
        from benchsite.suites.item_template import ItemTemplate

        return builder.build(_inline_drafts(builder, ItemTemplate(builder).fill_from_vars))
    if spec.conversation:
        key = "prompt" if spec.prompt else "messages"
        raise UserError(
            f'{where([key])}: a top-level "{key}" is a template for a `dataset:`, or for items '
            "with `vars:`, and this suite has neither. Give each item its prompt, or use `system:`."
        )
    if spec.replay:
        from benchsite.suites.replay import replay_drafts

        return builder.build(replay_drafts(builder, builder.folder / spec.replay))
    suite_checks = builder.locate_checks(spec.checks)
    make_draft = partial(_literal_draft, spec.system, suite_checks)
    return builder.build(_inline_drafts(builder, make_draft))


def _has_items_for_templates(builder: SuiteBuilder) -> bool:
    """Return whether an entry of `items:` has `vars`, or leaves its prompt to a template."""
    has_template = bool(builder.spec.conversation) or any(
        model.prompt_file for model in builder.load_context.config.models.values()
    )
    for item in builder.spec.items:
        if not isinstance(item, dict):
            continue
        if "vars" in item or (has_template and item.keys().isdisjoint(_KEYS_OF_OWN_INPUT)):
            return True
    return False


def _inline_drafts(builder: SuiteBuilder, make_draft: _MakeDraft) -> Iterator[Draft]:
    """Yield a draft for each entry of `items:`. Invalid entries go to `builder.problems`."""
    for raw_item, location, label in labelled_items(builder.spec.items):
        with builder.problems.gathering():
            where = builder.locator(location, label)
            item = validate(ItemSpec, raw_item, where)
            refuse_file_references(item, where)
            yield make_draft(item, builder.locate_checks(item.checks, location, label), where(()))


def _literal_draft(
    system: str | None,
    suite_checks: list[RawCheck],
    item: ItemSpec,
    own_checks: list[RawCheck],
    where: str,
) -> Draft:
    """Return the draft for an item of a suite in which nothing is a template."""
    return Draft(
        spec=item,
        content=item_content(item, item.conversation),
        messages=with_system_prompt(system, item.conversation),
        checks=own_checks + suite_checks,
        where=where,
    )
