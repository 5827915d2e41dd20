"""A file that is too large for a git host is stored in parts."""

import json
import shutil
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchsite.store import parts
from benchsite.store.bundle import folder_reader
from tests.support.changes import propose
from tests.support.needs import ROOT

SMALL_LIMIT = 4000


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "MAX_FILE_BYTES", SMALL_LIMIT)


def test_any_lines_are_read_back_whole_from_parts_that_fit(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(parts, "MAX_FILE_BYTES", 10)

    @given(st.lists(st.binary(max_size=25), max_size=6))
    def check(lines):
        folder = tmp_path_factory.mktemp("parts")
        with closing(parts.PartWriter(folder / "file.jsonl")) as writer:
            for line in lines:
                writer.write(line)
        assert parts.read_joined(folder_reader(folder, "here"), "file.jsonl") == b"".join(lines)
        assert all(path.stat().st_size <= 10 for path in folder.iterdir())

    check()


@pytest.mark.slow
def test_answers_of_over_50_megabytes_leave_no_file_that_large(plain):
    plain.suite(8)
    plain.configure({"m": {"stream": False}})
    plain.server.script = lambda request: "word " * 1_400_000 + str(request.number + 1)
    plain("run")
    sizes = [path.stat().st_size for path in plain.bundles()[0].iterdir()]
    assert max(sizes) <= 50_000_000 < sum(sizes)
    plain("verify")


@pytest.mark.slow
@pytest.mark.parametrize("results", [{}, {"branch": "benchmarks"}])
def test_a_run_in_parts_is_compared_reused_hidden_and_pruned(repo, small_parts, results):
    repo.configure(results=results, publish="scores")
    propose(repo, broken=[3])
    assert "got 104" in repo("diff", "main", "feature").out
    assert repo.json("confirm", "--commit")["comparisons"][0]["confirmed"] == ["q3"]
    assert repo.json("run", "--reuse", "--commit")["runs"][0]["calls"]["made"] == 0
    repo("build")
    assert "What is 3" not in repo.everything("site")

    def stored_files():
        return repo.git("ls-tree", "-r", "--name-only", results.get("branch", "HEAD"))

    assert ".answers.part2.jsonl" in stored_files()
    assert stored_files().count("outputs.part2.jsonl") == 3
    repo("prune", "--keep", 1, "--commit")
    assert stored_files().count("outputs.part2.jsonl") == 1
    repo("verify")


def test_only_a_run_in_parts_has_format_2(plain, monkeypatch):
    plain.measure()
    monkeypatch.setattr(parts, "MAX_FILE_BYTES", SMALL_LIMIT)
    plain.measure()
    formats = [json.loads((path / "run.json").read_bytes())["format"] for path in plain.bundles()]
    assert formats == [1, 2]


def test_format_2_opens_whole_and_a_missing_part_is_damage(empty):
    shutil.copytree(ROOT / "tests" / "format-2", empty.path, dirs_exist_ok=True)
    empty("verify")
    empty("status", "--check")
    items = empty.json("show", "latest")["items"]
    assert [item["attempts"][0]["output"] for item in items] == [str(n + 1) for n in range(8)]
    (empty.bundles()[0] / "outputs.part2.jsonl").unlink()
    assert "outputs.jsonl: it has changed" in empty("verify", code=1).out
