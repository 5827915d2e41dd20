import json
from datetime import UTC, datetime, timedelta

import pytest

from benchsite.records.capability import CAPABILITIES, COSTLY_CAPABILITIES
from tests.support.media import capable, picture, png
from tests.support.server import failure, whole
from tests.support.sites import Page, broken_links

EVERYTHING = {"m": {"inputs": ["text", "image", "audio"], "outputs": ["text", "image"]}}


def probe(workspace, *arguments, script=capable, code=0):
    workspace.server.script = script
    workspace.server.requests.clear()
    return workspace.json("probe", *arguments, code=code)["models"][0]["capabilities"]


def statuses(cells):
    return {name: cell["status"] for name, cell in cells.items()}


def capable_except(route, reply):
    """Return a server script that supports everything, but gives `reply` on one route."""
    return lambda request: reply if route in request.path else capable(request)


def test_a_server_that_uses_all_that_it_is_sent_supports_everything(plain):
    plain.configure(EVERYTHING)
    cells = probe(plain)
    assert statuses(cells) == dict.fromkeys(CAPABILITIES, "supported")
    assert {
        name: cell["declared"]
        for name, cell in cells.items()
        if name in ("vision", "speech", "stop")
    } == {
        "vision": True,
        "speech": False,
        "stop": None,
    }
    assert all(
        cell["evidence"] and cell["http_status"] == 200 and cell["date"] for cell in cells.values()
    )
    assert plain.json("leaderboard")["suites"] == []


def test_a_200_alone_is_never_support(plain):
    def ignores_requests(request):
        if "images" in request.path:
            return picture(png("white")) if "edits" in request.path else picture(b"no")
        bodies = {
            "embeddings": {"data": [{"embedding": [1]}] * 2},
            "responses": {"output": []},
            "transcriptions": {"text": "no"},
        }
        answer = "Green is what I always say, at some length, whatever I may be asked or told."
        chat = {"choices": [{"message": {"content": answer}}]}
        return whole(bodies.get(request.path.rpartition("/")[2], chat))

    plain.configure(EVERYTHING)
    assert statuses(probe(plain, script=ignores_requests)) == dict.fromkeys(
        CAPABILITIES, "ignored"
    ) | {"chat": "supported"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (failure(404), "unsupported"),
        (failure(501, "Start it with `--embeddings`"), "unsupported"),
        (failure(400, "Pooling type 'none' is not OAI compatible"), "misconfigured"),
        (failure(403), "misconfigured"),
        (failure(429), "unknown"),
        (failure(503), "unknown"),
        (b"", "unknown"),
    ],
)
def test_what_a_refusal_means(plain, reply, status):
    assert (
        probe(plain, script=capable_except("embeddings", reply))["embeddings"]["status"] == status
    )


def test_a_wrong_address_or_key_or_a_dead_server_says_nothing_of_capabilities(plain, dead_url):
    assert "unsupported" not in statuses(probe(plain, script=lambda _: failure(404))).values()
    assert set(statuses(probe(plain, script=lambda _: failure(401), code=2)).values()) == {
        "misconfigured"
    }
    assert set(statuses(probe(plain, "--base-url", dead_url, code=3)).values()) == {"unknown"}
    assert len(plain.bundles()) == 1


def test_only_what_is_stale_or_unknown_is_asked_again(plain):
    first = probe(plain, script=capable_except("embeddings", failure(429)))
    assert not [request for request in plain.server.requests if "images" in request.path]
    second = probe(plain)
    assert [request.path for request in plain.server.requests] == ["/v1/embeddings"]
    assert (second["chat"]["date"], second["embeddings"]["status"]) == (
        first["chat"]["date"],
        "supported",
    )
    probe(plain)
    assert (plain.server.requests, len(plain.bundles())) == ([], 2)
    assert (
        probe(plain, "--capability", COSTLY_CAPABILITIES[0])[COSTLY_CAPABILITIES[0]]["status"]
        == "supported"
    )

    file = plain.bundles()[-1] / "run.json"
    run = json.loads(file.read_text())
    run["findings"]["speech"]["date"] = (datetime.now(UTC) - timedelta(days=8)).isoformat()
    file.write_text(json.dumps(run))
    assert "over 7 days old" in plain("capabilities").out
    probe(plain)
    assert [request.path for request in plain.server.requests] == ["/v1/audio/speech"]
    plain.configure({"m": {"model": "other"}})
    assert "settings have changed" in plain("capabilities").out
    assert probe(plain)[COSTLY_CAPABILITIES[0]]["status"] == "unknown"
    assert len(plain.server.requests) > 17


@pytest.mark.slow
def test_a_loss_fails_the_gate_even_after_an_outage_and_the_site_shows_each_point(repo):
    def diff_after_probe(script):
        probe(repo, "--force", "--commit", script=script)
        return repo.json("diff", "HEAD~1")

    diff_after_probe(capable_except("embeddings", failure(501)))
    first = repo.git("rev-parse", "HEAD")[:12]
    gain = diff_after_probe(capable)
    assert (
        gain["verdict"],
        gain["comparisons"][0]["capabilities"]["gained"],
        gain["gate"]["passed"],
    ) == (
        "improved",
        ["embeddings"],
        True,
    )
    assert diff_after_probe(capable_except("speech", failure(503)))["verdict"] == "incomplete"
    loss = diff_after_probe(capable_except("speech", failure(404, "gone <b>")))
    assert loss["gate"]["reasons"] == ["probe on m: speech was supported, and is now unsupported."]
    assert "Regressed: m lost speech." in repo("diff", "HEAD~1", "--gate", code=1).out
    assert (
        repo.json("capabilities", "--at", first)["models"][0]["capabilities"]["embeddings"][
            "status"
        ]
        == "unsupported"
    )
    repo.measure("--commit")
    repo("build")
    site = repo.path / "site"
    assert broken_links(site) == []
    assert "speech unsupported" in Page(site / "capabilities.html").text
    assert "embeddings unsupported" in Page(site / f"history/{first}.html").text
    assert "gone <b>" in Page(site / "models/m.html").text
    (link,) = [link for link in Page(site / "capabilities.md").links if link.endswith("speech")]
    assert "gone <b>" in Page(site / link.partition("#")[0]).text


@pytest.mark.slow
@pytest.mark.parametrize(
    "gone", [failure(400, "No models loaded"), failure(404, "The endpoint is offline")]
)
@pytest.mark.parametrize("answered", [0, 3])
def test_a_model_that_goes_away_loses_nothing_and_is_asked_again(repo, gone, answered):
    before = statuses(probe(repo, "--commit"))
    cells = probe(
        repo,
        "--force",
        script=lambda r: gone if len(repo.server.requests) > answered else capable(r),
        code=None,
    )
    assert set(statuses(cells).values()) <= {"supported", "unknown"}
    assert repo.json("diff", "HEAD")["verdict"] == "incomplete"
    assert statuses(probe(repo)) == before
