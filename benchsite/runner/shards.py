"""Joins shards into the run that one machine would have made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchsite.errors import Problems, UserError
from benchsite.files.text import display_path, nearest_file
from benchsite.records.assemble import with_items
from benchsite.records.names import RUN_ID
from benchsite.records.result import items_fingerprint
from benchsite.records.run import Key, Run, Shard
from benchsite.store.bundle import RUN, Bundle
from benchsite.store.provenance import same_sources
from benchsite.store.results import Results
from benchsite.store.sides import resolve_run
from benchsite.store.verify import verify

_MUST_AGREE: dict[str, Callable[[Run], object]] = {
    "the number of shards": lambda run: _shard(run).count,
    "the items": lambda run: _shard(run).whole,
    "the setup": lambda run: run.fingerprints.setup,
    "the model's settings": lambda run: run.fingerprints.model,
    "repeats": lambda run: run.settings.repeats,
    "being live": lambda run: run.provenance.origin,
}


def _shard(run: Run) -> Shard:
    assert run.settings.shard
    return run.settings.shard


def find_shards(results: Results, paths: Sequence[Path], *, missing_ok: bool) -> list[Bundle]:
    """Each path is a shard's bundle, or a folder with some at any depth."""
    problems, shards = Problems(), []
    for path in paths:
        with problems.gathering():
            path = path.parent if path.name == RUN else path
            if (path / RUN).exists() or RUN_ID.fullmatch(path.name):
                shards.append(bundle := resolve_run(results, str(path)))
                if not bundle.run.settings.shard:
                    raise UserError(
                        f"{display_path(path)}: this run is not a shard. Name runs that were made with --shard."
                    )
            elif path.resolve() == results.folder.resolve():
                shards += _unmerged(results, results.stored().bundles_or_raise())
            elif path.is_dir():
                shards += _unmerged(
                    results,
                    [results.open(file.parent.absolute()) for file in sorted(path.rglob(RUN))],
                )
            elif not missing_ok:
                raise UserError(f"{display_path(path)}: no such folder. {nearest_file(path)}")
    problems.raise_any()
    return shards


def _unmerged(results: Results, bundles: Sequence[Bundle]) -> list[Bundle]:
    """A folder may still hold the shards of earlier rounds. If it holds no others, the last round's are given."""
    shards, whole = (
        [b for b in bundles if b.run.settings.shard],
        [b.run for b in results.stored().bundles if b.run.is_full_run],
    )

    def merged_into(shard: Run) -> str:
        times = shard.provenance.started, shard.provenance.finished
        spans = (
            (run, run.provenance.started, run.provenance.finished)
            for run in whole
            if run.key == shard.key
        )
        return next(
            (run.id for run, start, end in spans if start <= times[0] and times[1] <= end), ""
        )

    rounds = {bundle: merged_into(bundle.run) for bundle in shards}
    last = {bundle.run.key: rounds[bundle] for bundle in sorted(shards, key=rounds.__getitem__)}
    return [b for b in shards if not rounds[b]] or [
        b for b in shards if rounds[b] == last[b.run.key]
    ]


def merge_shards(results: Results, shards: Sequence[Bundle]) -> list[Bundle]:
    """A run for each suite and model. If any cannot be joined, none is."""
    sets: dict[Key, list[Bundle]] = {}
    for bundle in sorted(shards, key=lambda bundle: _shard(bundle.run).index):
        sets.setdefault(bundle.run.key, []).append(bundle)
    if problems := [
        problem for bundles in sets.values() for problem in _problems(results, bundles)
    ]:
        raise UserError(*problems)
    return [_join(results, bundles) for bundles in sets.values()]


def _problems(results: Results, bundles: Sequence[Bundle]) -> Iterator[str]:
    first = bundles[0]
    name, count = f"{first.run.suite} on {first.run.model}", _shard(first.run).count
    seen: dict[int, Bundle] = {}
    for bundle in bundles:
        index = _shard(bundle.run).index
        differing = [
            what for what, read in _MUST_AGREE.items() if read(bundle.run) != read(first.run)
        ]
        if not same_sources(results, bundle.run.provenance, first.run.provenance):
            differing.append("the files that were checked out")
        if differing:
            yield (
                f"{name}: {bundle.path} and {first.path} differ in {' and '.join(differing)}. "
                "Run every shard on one commit, with one command."
            )
        elif index in seen:
            yield f"{name}: shard {index}/{count} is repeated, in {seen[index].path} and {bundle.path}. Name only one."
        seen[index] = bundle
        yield from verify(bundle)
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in seen]:
        yield f"{name}: shard {', '.join(missing)} is missing. Run it with --shard, and name its bundle too."


def _join(results: Results, bundles: Sequence[Bundle]) -> Bundle:
    runs = [bundle.run for bundle in bundles]
    first, records = runs[0], [run.provenance for run in runs]
    placed = sorted(
        (item for bundle in bundles for item in bundle.items()), key=lambda item: item.position or 0
    )
    items = [replace(item, position=None) for item in placed]
    inputs = {item_id: item for bundle in bundles for item_id, item in bundle.inputs().items()}
    outputs = {item_id: found for bundle in bundles for item_id, found in bundle.outputs().items()}
    if items_fingerprint(items) != _shard(first).whole or not len(items) == len(inputs) == len(
        outputs
    ):
        raise UserError(
            f"{first.suite} on {first.model}: the shards lack some items or answers. Run them again."
        )
    served = {tuple(record.served_models) for record in records if record.served_models}
    mixed = ["The server reported different models to different shards."] * (len(served) > 1)
    selection = {name: value for name, value in first.settings.selection.items() if name != "shard"}
    run = replace(
        first,
        partial=False,
        metrics={name: metric for run in runs for name, metric in run.metrics.items()},
        warnings=list(dict.fromkeys(warning for run in runs for warning in run.warnings)) + mixed,
        latency_inflated=any(run.latency_inflated for run in runs),
        settings=replace(first.settings, selection=selection, shard=None),
        provenance=replace(
            first.provenance,
            started=min(record.started for record in records),
            finished=max(record.finished for record in records),
            dirty=any(record.dirty for record in records) or first.provenance.dirty,
            served_models=sorted({name for record in records for name in record.served_models}),
            backends=sorted({name for record in records for name in record.backends}),
        ),
    )
    run = with_items(run, items)
    for earlier in results.stored().bundles:  # merging twice adds nothing
        if replace(earlier.run, id=run.id, files=run.files) == run:
            return earlier
    attempts = (output for item in items for output in outputs[item.id])
    return results.store(run, items, (inputs[item.id] for item in items), attempts)
