"""Shares out the site's limited room for prompts and answers, which make up most of its size."""

from benchsite.analysis.leaderboard import runs_by_leaderboard
from benchsite.records.run import StoredRun
from benchsite.site.source import Source
from benchsite.store.bundle import OUTPUTS_FILE


def runs_with_answers(source: Source) -> set[str]:
    """Return the ids of the runs whose pages show their prompts and answers.

    The runs on a leaderboard come first, and then the `recent_runs` newest ones. A run is passed
    over if its attempts would take the total past `max_answers`, or if its answers were pruned.
    """
    settings = source.settings
    on_leaderboards: set[StoredRun] = set()
    for runs in runs_by_leaderboard(source.all_runs, settings.is_retired).values():
        on_leaderboards.update(runs)

    newest_first = list(reversed(source.bundles))
    candidates = [bundle for bundle in newest_first if bundle in on_leaderboards]
    for bundle in newest_first[: settings.recent_runs]:
        if bundle not in on_leaderboards:
            candidates.append(bundle)

    run_ids = set()
    answers_left = settings.max_answers
    for bundle in candidates:
        attempt_count = sum(bundle.run.summary.counts.values())
        if attempt_count <= answers_left and bundle.read(OUTPUTS_FILE):
            run_ids.add(bundle.run.id)
            answers_left -= attempt_count
    return run_ids
