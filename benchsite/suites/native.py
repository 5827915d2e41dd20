"""benchsite's own suite format: inline items, templates over a data set, or recorded conversations."""

from collections.abc import Iterator
from pathlib import Path

from benchsite.errors import UserError
from benchsite.files.document import Document
from benchsite.files.schema import validate
from benchsite.suites.builder import Builder, Draft, entries, own_content, with_system
from benchsite.suites.native_spec import About, ItemSpec, SuiteSpec
from benchsite.suites.suite import LoadContext, Suite, SuiteFile, SuiteMetadata


def open_native(path: Path, document: Document, load_context: LoadContext) -> SuiteFile:
    if not isinstance(document.data, dict):
        raise UserError(
            f"{document.where()}: a suite is a mapping. Start it with `items:` or `dataset:`."
        )
    spec = validate(SuiteSpec, document.data, document.where)
    metadata = metadata_of(spec, path)
    return SuiteFile(
        metadata, lambda: _load(Builder(metadata, spec, document.where, load_context), document)
    )


def metadata_of(spec: About, path: Path) -> SuiteMetadata:
    return SuiteMetadata(
        id=spec.id or path.name.removesuffix(".gz").rpartition(".")[0] or path.name,
        path=path,
        title=spec.title,
        description=spec.description,
        reference=spec.reference,
        was=spec.was,
        gates=spec.gates,
    )


def _load(builder: Builder, document: Document) -> Suite:
    spec, where = builder.spec, builder.where
    sources = [name for name in ("items", "dataset", "replay", "reader") if getattr(spec, name)]
    if len(sources) > 1:
        raise UserError(
            f'{where([sources[1]])}: there are both "{sources[0]}" and a "{sources[1]}". Keep one.'
        )
    if spec.dataset or spec.reader:
        from benchsite.suites.dataset import TEMPLATED, dataset_drafts

        return builder.build(dataset_drafts(builder, document), TEMPLATED)
    if not sources:
        raise UserError(f"{where(['items'])}: the suite has no items. Add `items:` or `dataset:`.")
    if spec.conversation:
        raise UserError(
            f"{where(['prompt' if spec.prompt else 'messages'])}: a suite's own prompt is "
            "a template for a `dataset:`. Give each item its prompt, or use `system:`."
        )
    if spec.replay:
        from benchsite.suites.replay import replay_drafts

        return builder.build(replay_drafts(builder, builder.folder / spec.replay))
    return builder.build(_inline(builder))


def _inline(builder: Builder) -> Iterator[Draft]:
    shared = builder.checks_at(builder.spec.checks, ())
    for raw, place, label in entries(builder.spec.items):
        with builder.problems.gathering():
            item = validate(ItemSpec, raw, where := builder.at(place, label))
            messages = with_system(builder.spec.system, item.conversation)
            checks = builder.checks_at(item.checks, place, label) + shared
            yield Draft(item, own_content(item, item.conversation), messages, checks, where(()))
