"""Finds shards, and merges them into the run that one machine would have made.

A shard is a run of part of a suite, made with `run --shard I/N`. Like every run, it is stored as a
bundle: a folder that holds a run.json.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchsite.errors import Problems, UserError
from benchsite.files.text import display_path, suggest_file
from benchsite.records.assemble import with_items
from benchsite.records.item import Item
from benchsite.records.metrics import Metric
from benchsite.records.names import RUN_ID
from benchsite.records.outcome import Output
from benchsite.records.privacy import private_result, private_run
from benchsite.records.result import ItemResult, items_fingerprint
from benchsite.records.run import Addresses, Calls, Provenance, Run, RunKey, Shard, total_calls
from benchsite.records.summary import sum_if_all_known
from benchsite.store.bundle import RUN_FILE, Bundle
from benchsite.store.provenance import same_sources
from benchsite.store.results import STATE_FOLDER, Results
from benchsite.store.sides import resolve_run
from benchsite.store.verify import verify

# All the shards of a run must agree on these values. Each key names its value in an error message.
_VALUES_THAT_MUST_MATCH: dict[str, Callable[[Run], object]] = {
    "the number of shards": lambda run: _shard_of(run).count,
    # `whole` is the fingerprint (the hash) of the items of all the shards together.
    "the items": lambda run: _shard_of(run).whole,
    "the prompts or sampling settings": lambda run: run.fingerprints.setup,
    "the model's settings": lambda run: run.fingerprints.model,
    "repeats": lambda run: run.settings.repeats,
    "whether the answers are live or replayed": lambda run: run.provenance.origin,
}


def _shard_of(run: Run) -> Shard:
    """Return which shard a run is. The run must be a shard."""
    assert run.settings.shard
    return run.settings.shard


def find_shards(results: Results, paths: Sequence[Path], *, missing_ok: bool) -> list[Bundle]:
    """Return the shards at these paths.

    A path is a shard's bundle, a shard's run id, or a folder that has shards at any depth. From a
    folder, shards that were merged earlier are left out. With `missing_ok`, a folder that does not
    exist has no shards, instead of being an error.
    """
    problems = Problems()
    shards = []
    for path in paths:
        with problems.gathering():
            shards.extend(_shards_at(results, path, missing_ok=missing_ok))
    problems.raise_any()
    return shards


def _shards_at(results: Results, path: Path, *, missing_ok: bool) -> list[Bundle]:
    """Return the shards at one path."""
    if path.name == RUN_FILE:
        path = path.parent

    if (path / RUN_FILE).exists() or RUN_ID.fullmatch(path.name):
        bundle = resolve_run(results, str(path))
        if not bundle.run.settings.shard:
            raise UserError(
                f"{display_path(path)}: this run is not a shard. "
                "Name runs that were made with --shard."
            )
        return [bundle]

    if path.resolve() == results.folder.resolve():
        # The project's own runs may be on a results branch, and not in this folder on disk.
        return _shards_to_merge(results, results.stored().bundles_or_raise())
    if path.is_dir():
        bundles = []
        for run_file in sorted(path.rglob(RUN_FILE)):
            # The state folder has a second copy of each private shard.
            if STATE_FOLDER not in run_file.relative_to(path).parts:
                bundles.append(results.open(run_file.parent.absolute()))
        return _shards_to_merge(results, bundles)
    if missing_ok:
        return []
    raise UserError(f"{display_path(path)}: no such folder. {suggest_file(path)}")


def _shards_to_merge(results: Results, bundles: Sequence[Bundle]) -> list[Bundle]:
    """Return the shards among a folder's bundles that have not been merged yet.

    There is one exception, so that repeating `benchsite merge` reports the same runs again. If all
    the shards have been merged, return those of the latest merge of each suite and model.
    """
    full_runs = [bundle.run for bundle in results.stored().bundles if bundle.run.is_full_run]
    unmerged = []
    merged_run_ids = {}
    for bundle in bundles:
        if not bundle.run.settings.shard:
            continue
        merged_run = _find_merged_run(bundle.run, full_runs)
        if merged_run:
            merged_run_ids[bundle] = merged_run.id
        else:
            unmerged.append(bundle)
    if unmerged:
        return unmerged

    # Run ids sort by time.
    latest_id_by_key: dict[RunKey, str] = {}
    for bundle, run_id in merged_run_ids.items():
        key = bundle.run.key
        latest_id_by_key[key] = max(run_id, latest_id_by_key.get(key, run_id))
    latest_shards = []
    for bundle, run_id in merged_run_ids.items():
        if run_id == latest_id_by_key[bundle.run.key]:
            latest_shards.append(bundle)
    return latest_shards


def _find_merged_run(shard: Run, full_runs: Sequence[Run]) -> Run | None:
    """Return the run that a shard appears to have been merged into, if there is one.

    A merged run does not list its shards. But it starts with the first of them and ends with the
    last, so a full run whose time span contains the shard's is taken to be its merge.
    """
    for run in full_runs:
        if (
            run.key == shard.key
            and run.provenance.started <= shard.provenance.started
            and shard.provenance.finished <= run.provenance.finished
        ):
            return run
    return None


def merge_shards(
    results: Results, shards: Sequence[Bundle], is_private: Callable[[Run], bool]
) -> list[Bundle]:
    """Store and return one merged run for each suite and model. It is private if any shard is.

    If the shards of any run do not fit together, raise UserError before storing anything.
    """
    shards_by_key: dict[RunKey, list[Bundle]] = {}
    for bundle in sorted(shards, key=lambda bundle: _shard_of(bundle.run).index):
        shards_by_key.setdefault(bundle.run.key, []).append(bundle)

    problems = []
    for bundles in shards_by_key.values():
        problems.extend(_merge_problems(results, bundles))
    if problems:
        raise UserError(*problems)

    merged_runs = []
    for bundles in shards_by_key.values():
        private = any(is_private(bundle.run) for bundle in bundles)
        merged_runs.append(_merge_one_run(results, bundles, private=private))
    return merged_runs


def _merge_problems(results: Results, bundles: Sequence[Bundle]) -> list[str]:
    """Return an error for each shard that is mismatched, repeated, damaged or missing."""
    first = bundles[0]
    run_name = f"{first.run.suite} on {first.run.model}"
    shard_count = _shard_of(first.run).count

    problems = []
    bundle_by_index: dict[int, Bundle] = {}
    for bundle in bundles:
        index = _shard_of(bundle.run).index
        differences = _differences(results, bundle.run, first.run)
        if differences:
            problems.append(
                f"{run_name}: {bundle.path} and {first.path} differ in "
                f"{' and '.join(differences)}. "
                "Run every shard on the same commit, with the same command."
            )
        elif index in bundle_by_index:
            problems.append(
                f"{run_name}: shard {index}/{shard_count} is repeated, "
                f"in {bundle_by_index[index].path} and {bundle.path}. Name only one."
            )
        bundle_by_index[index] = bundle
        problems.extend(verify(bundle))

    missing_shards = []
    for index in range(1, shard_count + 1):
        if index not in bundle_by_index:
            missing_shards.append(f"{index}/{shard_count}")
    if missing_shards:
        problems.append(
            f"{run_name}: shard {', '.join(missing_shards)} is missing. "
            "Run it with --shard, and name its bundle too."
        )
    return problems


def _differences(results: Results, run: Run, other: Run) -> list[str]:
    """Return the names of the things that two shards must share, but do not."""
    differences = []
    for name, get_value in _VALUES_THAT_MUST_MATCH.items():
        if get_value(run) != get_value(other):
            differences.append(name)
    if not same_sources(results, run.provenance, other.provenance):
        differences.append("the files that were checked out")
    return differences


def _merge_one_run(results: Results, bundles: Sequence[Bundle], *, private: bool) -> Bundle:
    """Merge the shards of one run and store it, unless an identical run is already stored.

    A private run needs no answers. It keeps them locally if this clone has those of every shard.
    """
    bundles = [results.local_copy(bundle.run) or bundle for bundle in bundles]
    first = bundles[0].run
    item_results = _item_results_in_suite_order(bundles)
    inputs: dict[str, Item] = {}
    outputs: dict[str, list[Output]] = {}
    for bundle in bundles:
        inputs.update(bundle.inputs())
        outputs.update(bundle.outputs())

    has_all_items = items_fingerprint(item_results) == _shard_of(first).whole
    has_all_answers = len(item_results) == len(inputs) == len(outputs)
    if not has_all_items or not (has_all_answers or private):
        raise UserError(
            f"{first.suite} on {first.model}: some items or answers are missing from the shards. "
            "Run them again."
        )

    if not has_all_answers:
        # Some shards have their labels hidden, and the totals need all to be named alike.
        item_results = [private_result(item_result) for item_result in item_results]

    run = _merge_run_records([bundle.run for bundle in bundles], item_results)
    run = replace(run, private=private)
    as_stored = private_run(run) if private else run
    for earlier in results.stored().bundles:
        # The id, the format and the hashes are assigned when a run is stored, so they are ignored.
        if replace(earlier.run, id=run.id, format=run.format, files=run.files) == as_stored:
            return earlier
    if not has_all_answers:
        return results.store(run, item_results, inputs=None, outputs=None)

    ordered_inputs = []
    ordered_outputs = []
    for item_result in item_results:
        ordered_inputs.append(inputs[item_result.id])
        ordered_outputs.extend(outputs[item_result.id])
    return results.store(run, item_results, ordered_inputs, ordered_outputs)


def _item_results_in_suite_order(bundles: Sequence[Bundle]) -> list[ItemResult]:
    """Return all the shards' results in order, without the positions that only a shard needs."""
    item_results = []
    for bundle in bundles:
        item_results.extend(bundle.items())
    item_results.sort(key=lambda item_result: item_result.position or 0)
    return [replace(item_result, position=None) for item_result in item_results]


def _merge_run_records(runs: Sequence[Run], item_results: list[ItemResult]) -> Run:
    """Return the merged run's record, with its totals computed afresh from all the items."""
    first = runs[0]
    # These are the units and thresholds of the metrics. Their values are in the items' results.
    metric_definitions: dict[str, Metric] = {}
    for run in runs:
        metric_definitions.update(run.metrics)
    selection = {name: value for name, value in first.settings.selection.items() if name != "shard"}
    addresses = first.settings.addresses
    if any(run.settings.addresses.differing(addresses) for run in runs):
        addresses = Addresses()  # Each machine had a server of its own.
    merged = replace(
        first,
        partial=False,
        calls=_total_calls(runs),
        spent=sum_if_all_known([run.spent for run in runs]),
        metrics=metric_definitions,
        warnings=_merge_warnings(runs),
        latency_inflated=any(run.latency_inflated for run in runs),
        read_unwatched_files=any(run.read_unwatched_files for run in runs),
        settings=replace(first.settings, selection=selection, shard=None, addresses=addresses),
        provenance=_merge_provenance([run.provenance for run in runs]),
    )
    return with_items(merged, item_results)


def _total_calls(runs: Sequence[Run]) -> Calls | None:
    """Return the calls of all the shards together, or None if some shard did not count its own."""
    counted = [run.calls for run in runs if run.calls]
    return total_calls(counted) if len(counted) == len(runs) else None


def _merge_warnings(runs: Sequence[Run]) -> list[str]:
    """Return the shards' distinct warnings, and another if they were served different models."""
    warnings = []
    served_model_lists = set()
    for run in runs:
        for warning in run.warnings:
            if warning not in warnings:
                warnings.append(warning)
        if run.provenance.served_models:
            served_model_lists.add(tuple(run.provenance.served_models))
    if len(served_model_lists) > 1:
        warnings.append("The server reported different models to different shards.")
    return warnings


def _merge_provenance(records: Sequence[Provenance]) -> Provenance:
    """Return a provenance that covers the time and the servers of all the shards."""
    first = records[0]
    served_models = set()
    backends = set()
    for record in records:
        served_models.update(record.served_models)
        backends.update(record.backends)
    # `dirty` says whether there were uncommitted changes. Outside a git repository it is None, for
    # "unknown", so the first shard's value is kept unless some shard is known to be dirty.
    dirty = True if any(record.dirty for record in records) else first.dirty
    return replace(
        first,
        started=min(record.started for record in records),
        finished=max(record.finished for record in records),
        dirty=dirty,
        served_models=sorted(served_models),
        backends=sorted(backends),
    )
