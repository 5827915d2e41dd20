"""The pages that compare runs: a commit's diff, a diff that `--diff` asked for, and two models."""

import shlex
from collections.abc import Sequence
from functools import partial
from itertools import product

from benchsite.analysis.comparison import Comparison, Match, compare
from benchsite.analysis.diff import Diff
from benchsite.analysis.leaderboard import Board
from benchsite.analysis.ranking import PairwiseTest
from benchsite.records.names import safe_name
from benchsite.records.run import Gates
from benchsite.render import figures
from benchsite.render.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    Heading,
    Inline,
    Link,
    Navigation,
    Paragraph,
    ScriptLink,
)
from benchsite.render.detail import FlipLayout
from benchsite.render.views.changes import changes_view
from benchsite.render.views.comparison import breakdown_view, key_figures
from benchsite.render.views.diff import details_view, gate_view, verdict_view
from benchsite.render.views.flips import flips_view
from benchsite.site.addresses import (
    COMPARE,
    diff_address,
    suite_address,
    versus_address,
    view_address,
)
from benchsite.site.cache import Files
from benchsite.site.context import Context
from benchsite.site.pages.diff_answers import DiffAnswers
from benchsite.site.pages.step import Neighbours, step_header
from benchsite.site.timeline import TimelineEntry

_ANSWER_PAIRS_PER_VERSUS_LIST = 25
_SECTION_HEADING_LEVEL = 2


def step_diff_page(
    entry: TimelineEntry, neighbours: Neighbours, diff: Diff, context: Context
) -> Files:
    """Return the files of a commit's diff. A comparison shows answers only if its head does."""

    def wants_answers(comparison: Comparison) -> bool:
        return context.links.shows_answers(comparison.head.run)

    header = list(step_header(entry, neighbours, is_diff_page=True))
    address = diff_address(entry.step.id)
    answers = DiffAnswers(diff, address, wants_answers, context)
    return _diff_files(diff, address, entry.step.title, header, answers, context)


def requested_diff_page(diff: Diff, context: Context) -> Files:
    """Return the files of a diff that `--diff` asked for."""
    title = _requested_diff_title(diff)
    address = _requested_diff_address(diff)
    answers = DiffAnswers(diff, address, lambda comparison: True, context)
    return _diff_files(diff, address, title, [Heading(1, title)], answers, context)


def requested_diff_link(diff: Diff) -> Link:
    """Return a link to the page of a diff that `--diff` asked for."""
    return Link(_requested_diff_title(diff), _requested_diff_address(diff))


def _requested_diff_title(diff: Diff) -> str:
    return f"{diff.base} → {diff.head}"


def _requested_diff_address(diff: Diff) -> str:
    return diff_address(f"{safe_name(diff.base)}--{safe_name(diff.head)}")


def _diff_files(
    diff: Diff,
    address: str,
    title: str,
    header: Sequence[Block],
    answers: DiffAnswers,
    context: Context,
) -> Files:
    """Yield a diff's page, and its further pages. The gate is shown unless it simply passed."""
    detail = context.detail(answers.layout_of)
    blocks = [*header, *verdict_view(diff, detail)]
    if not diff.gate.passed or diff.gate.accepted or diff.gate.warnings:
        blocks.extend(gate_view(diff))
    blocks.extend(details_view(diff, detail))
    yield from context.shell.page(address, title, blocks)
    yield from answers.further_pages(title)


def versus_page(board: Board, higher: str, lower: str, context: Context) -> Files:
    """Return the files of the page that compares two models. `higher` is listed above `lower`."""
    test = board.test_between(higher, lower)
    assert test is not None
    comparison = _compare_models(board, higher, lower, test)
    detail = context.detail(partial(_versus_layout, context))
    blocks: list[Block] = [_versus_verdict(comparison, higher, lower, test.significant)]
    blocks.extend(key_figures(comparison, detail))
    blocks.extend(changes_view([comparison]))
    blocks.extend(breakdown_view(comparison, detail))
    blocks.extend(flips_view(comparison, detail, _SECTION_HEADING_LEVEL))
    return _versus_files(board.suite, higher, lower, blocks, context)


def _versus_layout(context: Context, comparison: Comparison) -> FlipLayout:
    """Return where two models' page shows answers. The browser draws those that it has no room for.

    A board has many pairs, so further pages for each would repeat every answer many times.
    """
    base = comparison.base
    head = comparison.head
    assert base is not None
    note: Inline = ""
    longest_list = max(len(comparison.paired.broken), len(comparison.paired.fixed))
    if longest_list:
        note = context.why_text_is_hidden(head.run) or ""
    if not note and longest_list > _ANSWER_PAIRS_PER_VERSUS_LIST:
        command = Code(f"benchsite diff {base.run.id} {head.run.id} --full")
        target = view_address(COMPARE, base=base.run.id, head=head.run.id)
        link = ScriptLink("Compare the two runs here.", target)
        note = ("For both answers to every item, run ", command, ". ", link)
    return FlipLayout(max_answers=_ANSWER_PAIRS_PER_VERSUS_LIST, note=note)


def retired_versus_page(suite: str, higher: str, lower: str, context: Context) -> Files:
    """Return the files that take the place of two models' page, now that one is retired."""
    retired = [model for model in (higher, lower) if model in context.settings.retired]
    verb = "is" if len(retired) == 1 else "are"
    command = shlex.join(["benchsite", "compare", higher, lower, "--suite", suite])
    notice = f" {' and '.join(retired)} {verb} no longer ranked. To compare the last results, run "
    blocks: list[Block] = [
        Paragraph((Badge("Retired"), notice, Code(command), "."), "plain"),
        Bullets([Link(model, context.links.model(model)) for model in (higher, lower)]),
    ]
    return _versus_files(suite, higher, lower, blocks, context)


def _versus_files(
    suite: str, higher: str, lower: str, content: Sequence[Block], context: Context
) -> Files:
    """Return the files of two models' page, under every name that they and the suite have had."""
    title = f"{lower} against {higher}"
    back_link = Link(f"← {context.suite_title(suite)}", suite_address(suite))
    blocks = [Heading(1, title), Navigation("Suite", [back_link]), *content]
    settings = context.settings
    all_names = product(
        settings.suite_names(suite), settings.model_names(higher), settings.model_names(lower)
    )
    address, *former_addresses = [versus_address(*names) for names in all_names]
    return context.shell.page(address, title, blocks, former_addresses)


def _compare_models(board: Board, higher: str, lower: str, test: PairwiseTest) -> Comparison:
    """Compare two models with the leaderboard's own items and multiple-comparison correction.

    That way the page cannot disagree with the table that links to it.
    """
    rows = board.row_by_model
    gates = Gates(alpha=board.alpha, min_coverage=0)
    match = Match(rows[higher].stored, rows[lower].stored, gates, only_item_ids=board.shared)
    other_p_values = []
    for other_test in board.pairwise_tests.values():
        if other_test is not test:
            other_p_values.append(other_test.difference.p)
    (comparison,) = compare([match], other_p_values)
    return comparison


def _versus_verdict(
    comparison: Comparison, higher: str, lower: str, is_significant: bool
) -> Paragraph:
    """Return the callout that says which model is ahead, and whether that could be chance."""
    paired = comparison.paired
    # On the items that both were scored on, the model that is listed lower can be ahead.
    ahead, behind = (higher, lower) if paired.delta <= 0 else (lower, higher)
    best_score = figures.percent(max(paired.base_score, paired.head_score))
    worst_score = figures.percent(min(paired.base_score, paired.head_score))
    items = figures.count(paired.pairs, "shared item")
    scores = f": {ahead} scores {best_score} and {behind} scores {worst_score} on {items}."
    p_value = (
        f"({figures.p_statement(comparison.p_adjusted)}, adjusted for the number of comparisons "
        "on the leaderboard)"
    )
    if is_significant:
        explanation = f"{scores} The difference is statistically significant {p_value}."
        return Paragraph((Badge(f"{ahead} is better", "good"), explanation), "good")
    explanation = f"{scores} The difference could be due to chance {p_value}."
    return Paragraph((Badge("No clear difference"), explanation), "plain")
