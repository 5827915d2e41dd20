"""With `publish: scores`, or for a private suite, no file of the site has a prompt or an answer."""

import json

import pytest

from benchsite.site.page_data.runs import item_version
from tests.cli.test_probe import capable_except, probe
from tests.support.needs import public_data
from tests.support.server import call, calling, failure

pytestmark = pytest.mark.slow

# Each of these is in the text of one kind of thing. None is an id, a group or a commit's subject.
SECRETS = (
    "SYSTEMSECRET",
    "PROMPTSECRET",
    "KEYSECRET",
    "ANSWERSECRET",
    "ARGUMENTSECRET",
    "THOUGHTSECRET",
    "ERRORSECRET",
    "STOPSECRET",
)
# `publish: scores` still shows the names of classes and of tools. A private suite does not.
NAMES = ("classsecret", "toolsecret")


def write_suite(repo, version, **keys):
    items = []
    for number in range(210):
        check = {"type": "contains", "value": f"KEYSECRET{number % 2}"}
        if number % 10 == 0:
            check = {"type": "label", "value": "classsecret", "options": ["classsecret", "other"]}
        prompt = f"What is {number} + 1? PROMPTSECRET"
        items.append({"id": f"q{number}", "prompt": prompt, "checks": [check]})
    suite = {
        "system": f"SYSTEMSECRET {version}",
        "params": {"stop": [f"STOPSECRET, in version {version} of the suite"]},
        "tools": [{"name": "toolsecret", "parameters": {"type": "object"}}],
        "gates": {"min_scores": {"classsecret": 0.2 / version}},
        "items": items,
    }
    repo.write("suites/sums.yaml", suite | keys)


def answering(version):
    def script(request):
        if request.number == 3:
            return failure(400, "ERRORSECRET")
        if request.number == 5:
            return calling(request, [call("toolsecret", value="ARGUMENTSECRET")])
        label = "classsecret" if version == 1 else "other"
        answer = label if request.number % 10 == 0 else f"ANSWERSECRET KEYSECRET{version % 2}"
        return f"<think>THOUGHTSECRET</think>{answer}"

    return script


def test_the_whole_site_has_none_of_the_text(repo):
    repo.configure(["a", "b"])
    for version in (1, 2):
        write_suite(repo, version)
        repo.commit(f"Version {version}")
        repo.server.script = answering(version)
        repo("run", "--commit", code=None)
        repo.git("tag", f"v{version}")
    probe(repo, "--model", "a", script=capable_except("embeddings", failure(501, "PROBESECRET")))
    with (repo.bundles()[-1] / "items.jsonl").open() as lines:
        fingerprint = json.loads(lines.readline())["fingerprint"][:12]

    def found(*texts):
        repo("build", "--diff", "v1..v2")
        file_names = [str(path.relative_to(repo.path)) for path in repo.path.glob("site/**/*")]
        assert any("page-data/runs/" in name for name in file_names)
        site = (repo.everything("site") + " ".join(file_names)).lower()
        return [text for text in texts if text.lower() in site]

    # The search does find each of them on a site that publishes everything.
    assert found(*SECRETS, *NAMES, "PROBESECRET") == [*SECRETS, *NAMES, "PROBESECRET"]
    repo.configure(["a", "b"], publish="scores")
    assert found(*SECRETS, "PROBESECRET", fingerprint) == []
    repo.configure(["a", "b"])
    # A floor may name a class that no run has.
    write_suite(repo, 2, private=True, gates={"min_scores": {"newclasssecret": 0.1}})
    assert found(*SECRETS, *NAMES, fingerprint) == []


def test_a_bare_total_does_not_decide_the_hashes_of_items(plain):
    """Its file of items is empty, so anyone could work out a salt that came from that."""
    totals = public_data("lm-eval/results_2026-01-21T03-44-18.458309.json")
    plain("import", plain.write("report.json", totals.read_bytes()))
    for path in plain.bundles():
        assert json.loads((path / "run.json").read_text())["totals_only"]
    plain.measure()
    plain("build")
    item = plain.json("show", "latest")["items"][0]
    site = plain.everything("site/page-data")
    salts = [json.loads((path / "run.json").read_text())["files"] for path in plain.bundles()]
    versions = [item_version(item["fingerprint"], files["items.jsonl"]) for files in salts]
    assert [version in site for version in versions] == [False] * (len(salts) - 1) + [True]
