import json
from base64 import b64encode

import pytest

from tests.support.media import capable, picture, png, sound, wav
from tests.support.server import Response, failure, whole

EMBED = {"mode": "embeddings", "checks": [{"type": "embeddings", "min_length": 2}]}
DRAW = {"mode": "image_generation", "checks": [{"type": "images", "size": "8x8"}]}
SPEAK = {"mode": "audio_speech", "checks": [{"type": "audio", "content_type": "WAV"}]}
HEAR = {
    "mode": "audio_transcription",
    "audio": "a.wav",
    "checks": [{"type": "wer", "value": "the weather is sunny, today"}],
}
SEE = {"images": "a.png", "checks": [{"type": "contains", "value": "Red"}]}
EDIT = DRAW | {"mode": "image_edit", "images": "a.png"}
OMNI = {"mode": "omni_call", "audio": "a.wav", "checks": [{"type": "contains", "value": "sunny"}]}
RESPOND = {"mode": "responses", "checks": [{"type": "contains", "value": "said Do it"}]}


@pytest.fixture
def media(plain):
    plain.write("suites/a.png", png())
    plain.write("suites/a.wav", wav())
    return plain


@pytest.mark.parametrize(
    ("item", "route", "sent"),
    [
        (
            RESPOND,
            "responses",
            {"input": "Do it.", "max_output_tokens": 9, "temperature": 0, "store": False},
        ),
        (EMBED | {"input": ["a", "b"]}, "embeddings", {"input": ["a", "b"]}),
        (
            DRAW | {"size": "8x8"},
            "images/generations",
            {"prompt": "Do it.", "size": "8x8", "response_format": "b64_json"},
        ),
        (EDIT, "images/edits", {"prompt": "Do it.", "image": png(), "response_format": "b64_json"}),
        (HEAR | {"prompt": None}, "audio/transcriptions", {"file": wav()}),
        (
            SPEAK | {"format": "wav"},
            "audio/speech",
            {"input": "Do it.", "voice": "alloy", "response_format": "wav"},
        ),
        (SEE, "chat/completions", None),
        (OMNI, "chat/completions", None),
    ],
)
def test_each_mode_sends_what_its_route_takes_and_stores_no_blob(media, item, route, sent):
    attempt = media.attempt(item, capable, params={"max_tokens": 9, "temperature": 0})
    (request,) = media.server.requests
    assert (attempt["status"], request.path) == ("pass", f"/v1/{route}")
    assert sent is None or request.body == {"model": "m", **sent}
    media("build")
    assert not [
        blob
        for blob in (png(), wav())
        if b64encode(blob).decode() in media.everything("results", "site")
    ]


@pytest.mark.parametrize(
    ("item", "reply", "status", "reason"),
    [
        (DRAW, picture(b"<html>"), "fail", "bad_media"),
        (DRAW, picture(png(side=64)[:-30]), "fail", "bad_media"),
        (DRAW, picture(png(side=9)), "fail", "wrong_answer"),
        (DRAW, whole({"data": []}), "fail", "bad_media"),
        (DRAW, whole({"error": {"message": "overloaded"}}), "error", "server_error"),
        (DRAW, whole("<html>"), "error", "bad_reply"),
        (SPEAK, sound(b"hello"), "fail", "bad_media"),
        (SPEAK, sound(wav(0)), "fail", "bad_media"),
        (SPEAK, sound(wav(), "audio/mpeg"), "fail", "bad_media"),
        (SPEAK | {"format": "mp3"}, sound(wav()), "fail", "bad_media"),
        (SPEAK, sound(b"ID3\4\0\0\0\0\0\1x\xff\xfb", "audio/mpeg"), "fail", "wrong_answer"),
        (SPEAK, sound(b"ID3 not sound at all", "audio/mpeg"), "fail", "bad_media"),
        (SPEAK, sound(b"RIFF\0\0\0\0WAVE", "audio/wav"), "fail", "bad_media"),
        (SPEAK, sound(b"<p>Back soon", "text/html"), "error", "bad_reply"),
        (EMBED, whole({"data": [{"embedding": "AACAPwAAAEA="}]}), "pass", None),
        (EMBED, whole({"data": [{"embedding": [1]}]}), "fail", "wrong_answer"),
        (EMBED, whole({"data": [{"embedding": [0, 0]}]}), "fail", "bad_media"),
        (EMBED, whole('{"data": [{"embedding": [1, NaN]}]}'), "fail", "bad_media"),
        (HEAR, whole({"text": "The whether is sunny"}), "fail", "wrong_answer"),
        (HEAR, Response([b"The weather is sunny today"], content_type="text/plain"), "pass", None),
        (
            SEE,
            failure(500, "image input is not supported - hint: provide the mmproj"),
            "skipped",
            "unsupported",
        ),
        ({"checks": [{"type": "latency", "max_ms": 0.001}]}, "Hi", "fail", "too_slow"),
        (
            {"checks": [{"type": "status", "value": 400}]},
            failure(400, "bad max_tokens"),
            "pass",
            None,
        ),
        ({"checks": [{"type": "status", "value": 400}]}, failure(422), "fail", "wrong_status"),
        ({"checks": [{"type": "status", "value": 400}]}, "Hi", "fail", "wrong_status"),
        ({"checks": [{"type": "status", "value": 400}]}, failure(503), "error", "server_error"),
    ],
)
def test_what_comes_back_has_to_be_what_it_claims(media, item, reply, status, reason):
    attempt = media.attempt(item, lambda _: reply)
    assert (attempt["status"], attempt["reason"]) == (status, reason)


def test_the_word_error_rate_and_returned_audio_are_metrics(media):
    assert media.attempt(HEAR, lambda _: whole({"text": "The whether is sunny"}))["metrics"] == {
        "word_error_rate": 0.4
    }
    spoken = whole(
        {
            "choices": [
                {"message": {"audio": {"data": b64encode(wav()).decode(), "transcript": "sunny"}}}
            ]
        }
    )
    attempt = media.attempt(OMNI, lambda _: spoken)
    assert (attempt["status"], attempt["metrics"]) == ("pass", {"audio_returned": 1})


def test_an_image_by_address_is_fetched_without_the_key_once_inline_is_refused(media, monkeypatch):
    monkeypatch.setenv("KEY", "a-long-key")
    media.configure({"m": {"api_key_env": "KEY"}})

    def script(request):
        if "response_format" in request.body:
            return failure(400, "Unknown parameter", param="response_format")
        if request.body:
            return whole({"data": [{"url": "/made.png"}]})
        return Response([png()], content_type="image/png")

    assert media.attempt(DRAW, script)["status"] == "pass"
    assert ["authorization" in request.headers for request in media.server.requests] == [
        True,
        True,
        False,
    ]


def test_an_attached_files_content_is_in_the_fingerprint_and_its_name_is_not(media):
    def state():
        return media.json("status")["results"][0]["state"]

    media.attempt(HEAR, capable)
    media.write("suites/b.wav", wav())
    media.write("suites/sums.yaml", media.read("suites/sums.yaml").replace("a.wav", "b.wav"))
    assert state() == "current"
    media.write("suites/b.wav", wav(81))
    assert state() == "stale"
    media.write("suites/b.wav", "words")
    assert "b.wav is not WAV" in media("run", code=2).err


def test_a_data_set_of_recordings(media):
    media.write("suites/clips.csv", "file,words\na.wav,The weather is sunny today\n")
    checks = [{"type": "wer", "value": "{{ words }}"}]
    media.write(
        "suites/sums.yaml",
        {
            "mode": "audio_transcription",
            "dataset": "clips.csv",
            "audio": "{{ file }}",
            "checks": checks,
        },
    )
    media.server.script = capable
    assert media.json("run")["runs"][0]["score"] == 1


def test_a_missing_route_or_an_undeclared_medium_touches_only_its_own_items(media):
    items = [
        {"id": name, "prompt": "Do it.", **item}
        for name, item in zip("abc", (EMBED, SEE, RESPOND), strict=True)
    ]
    media.write("suites/sums.yaml", {"items": items})
    media.configure({"m": {}, "blind": {"inputs": "text"}})
    media.server.script = lambda request: (
        failure(501) if "embeddings" in request.path else capable(request)
    )
    full, blind = media.json("run")["runs"]
    assert [(run["counts"]["pass"], run["counts"]["skipped"]) for run in (full, blind)] == [
        (2, 1),
        (1, 2),
    ]
    assert {mode: part["score"] for mode, part in full["by_tag"]["mode"].items()} == {
        "embeddings": None,
        "chat": 1,
        "responses": 1,
    }
    assert "inputs do not include image" in json.dumps(media.json("show", blind["id"]))
    rows = media.json("leaderboard")["suites"][0]["rows"]
    assert [(row["model"], row["rank"], row["unranked"]) for row in rows] == [
        ("m", 1, None),
        ("blind", None, "it skipped items that others were scored on"),
    ]
    media.write("suites/sums.yaml", {"items": items[:1]})
    assert "no such route" in media("run", code=2).err
