"""pass@k and pass^k, when the items of a report have different numbers of attempts."""

import pytest

from tests.importers.reports import import_files


@pytest.mark.parametrize(
    ("rows", "any_passes", "all_pass"),
    [
        ("a,0 b,1 b,1", [0.5, 0.5], [0.5, 0.5]),
        ("a,1 b,0 b,0", [0.5, 0.5], [0.5, 0.5]),
        ("a,1 a,0 b,1 b,1 b,0", [7 / 12, 1, 1], [7 / 12, 1 / 6, 0]),
    ],
)
def test_every_k_is_over_the_same_items(empty, rows, any_passes, all_pass):
    run = import_files(empty, {"t.csv": "\n".join(["id,score", *rows.split()])})
    assert list(run["pass_at_k"].values()) == pytest.approx(any_passes)
    assert list(run["pass_hat_k"].values()) == pytest.approx(all_pass)


def test_there_is_no_figure_for_more_attempts_than_any_item_had_scored(empty):
    run = import_files(empty, {"t.csv": "id,score\na,1\na,\nb,"}, code=3)
    assert run["pass_hat_k"] == {"1": 1}
