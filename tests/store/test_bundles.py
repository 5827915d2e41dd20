import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchsite.records.names import new_run_id, safe_name
from benchsite.store import bundle
from tests.support.workspace import Workspace


@pytest.mark.slow
@given(
    st.text(min_size=1)
    | st.sampled_from(["..", "con", "NUL.txt", "a.", "a/b", "_accepted", ".git", "x" * 300])
)
def test_a_name_is_safe_on_every_system(name):
    safe = safe_name(name)
    assert re.fullmatch(r"[a-z0-9]([a-z0-9._-]{0,58}[a-z0-9])?", safe)
    assert safe.split(".")[0] not in ("con", "nul")


def test_names_that_look_alike_stay_apart():
    assert len({safe_name(name) for name in ("a-b", "a/b", "a b", "A-B", "a:b")}) == 5


def test_a_run_id_sorts_last_within_one_instant_and_behind_a_fast_clock():
    now = datetime(2026, 1, 1, tzinfo=UTC)
    ids = [new_run_id(datetime(2030, 1, 1, tzinfo=UTC), ["stray"])]
    for _ in range(50):
        ids.append(new_run_id(now, ids))
    assert ids == sorted(ids)
    assert new_run_id(now, []) != new_run_id(now, [])


def test_inputs_are_the_same_bytes_on_every_run(plain):
    plain.configure({"a": {}, "b": {"params": {"seed": 1}}})
    plain.measure()
    assert len({(folder / "inputs.jsonl").read_bytes() for folder in plain.bundles()}) == 1


def test_a_failed_write_leaves_no_bundle_and_loses_no_answer(plain, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(bundle, "to_document", full_disk)
        assert "No space left" in plain("run", code=2).err
    assert list(plain.path.glob("results/**/*.json*")) == []
    assert plain.measure("--resume")["score"] == 1
    assert len(plain.server.requests) == 20


def replace(name, old, new):
    return lambda folder: (folder / name).write_bytes(
        (folder / name).read_bytes().replace(old, new, 1)
    )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (
            replace("run.json", b'"score": 0.95', b'"score": 1.0'),
            "its score is 1.0, but its items give 0.95",
        ),
        (replace("run.json", b"Be brief", b"Be terse"), "setup fingerprint"),
        (replace("run.json", b'"complete": true', b'"complete": false'), "complete"),
        (replace("run.json", b"{", b""), "run.json: "),
        (replace("run.json", b'"format": 1', b'"format": 3'), "upgrade benchsite"),
        (replace("items.jsonl", b'"fail"', b'"pass"'), "items.jsonl: it has changed"),
        (replace("outputs.jsonl", b"101", b"1"), "outputs.jsonl: it has changed"),
        (lambda folder: (folder / "items.jsonl").unlink(), "items.jsonl: the file is missing"),
        (lambda folder: (folder / "run.json").unlink(), "run.json: the file is missing"),
    ],
)
def test_verify_names_the_damage(plain, damage, words):
    run = plain.measure(wrong={0})
    assert plain.json("verify") == {"ok": True, "checked": 1, "problems": []}
    damage(plain.path / run["path"])
    (problem,) = plain.json("verify", code=1)["problems"]
    assert problem.startswith(run["path"])
    assert words in problem


def test_a_newer_format_is_refused_whatever_it_holds(repo):
    run = repo.measure()
    (repo.path / run["path"] / "run.json").write_text(json.dumps({"format": 3}))
    for command in (["show", run["id"]], ["leaderboard"], ["diff", "HEAD"]):
        assert "upgrade benchsite" in repo(*command, code=2).err


def test_a_run_without_its_inputs_and_outputs_still_verifies_shows_and_pairs(plain):
    first = plain.measure()
    second = plain.measure(wrong={1})
    for name in ("inputs.jsonl", "outputs.jsonl"):
        (plain.path / first["path"] / name).unlink()
    plain("verify")
    assert plain.json("show", first["id"])["items"][0]["attempts"][0]["output"] is None
    assert "the answer was pruned" in plain("diff", first["id"], second["id"]).out


def test_a_checkout_with_windows_line_ends_verifies_and_is_current(repo, tmp_path):
    repo.measure("--commit")
    repo.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Workspace(tmp_path / "clone", repo.server)
    assert b"\r\n" in (clone.bundles()[0] / "items.jsonl").read_bytes()
    clone("verify")
    clone("status", "--check")
