"""Puts a promptfoo project, and what it converts to, on one mock, and compares what they do.

An "observation" is what one tool did with one project:

    requests    A hash of each request that the mock got, apart from those to judges and embedders.
    results     For each answer: a hash of its prompt and its text, the status of the test, and
                "type:pass" or "type:fail" for each assertion or check.
"""

import hashlib
import json
import re
import shutil
import string
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

from benchsite.config.loading import load_config
from tests.support import protocols
from tests.support.needs import ROOT
from tests.support.server import whole

OWN_PROJECTS = ROOT / "tests" / "conversion" / "projects"
RECORDING = ROOT / "tests" / "conversion" / "recording.json"

_JUDGE = "gpt-6-sol"
_VENDORS_WITH_KEYS = ("OPENAI", "DEEPSEEK", "XAI", "ANTHROPIC", "GOOGLE")
_ANSWERS = (
    "Yarr",
    "Ahoy matey, arrr! Bananamax grub costs $500.",
    '{"color": "yellow", "countries": ["Ecuador"]}',
    "Ahoy, world",
    "A banana, a guava and a papaya. " * 12,
)
# The type of assertion that each check stands for, without the variants such as `not-` and `-any`.
_ASSERTION_BY_CHECK = {
    "equals_json": "equals",
    "starts_with": "starts-with",
    "json": "is-json",
    "is_json": "is-json",
    "contains_json": "contains-json",
    "is_near": "levenshtein",
    "word_count": "word-count",
    "finish_reason": "finish-reason",
    "refusal": "is-refusal",
    "run": "python",
    "run_code": "python",
}
_JUDGED_TYPES = ("llm-rubric", "factuality", "model-graded-closedqa", "g-eval")
# One public project calls OpenAI's library, of which this is the part that it uses.
_OPENAI_LIBRARY = """
import json, os, types, urllib.request

def _create(**body):
    address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(address, json.dumps(body).encode()) as reply:
        return json.load(reply, object_hook=lambda fields: types.SimpleNamespace(**fields))

async def _create_later(**body):
    return _create(**body)

def _client(create):
    completions = types.SimpleNamespace(create=create)
    return lambda: types.SimpleNamespace(chat=types.SimpleNamespace(completions=completions))

OpenAI = _client(_create)
AsyncOpenAI = _client(_create_later)
"""


def short_hash(data):
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:10]


def copy_project(project, folder, server):
    """Copy a project, with the mock's address in place of any other. Return its variables."""
    shutil.copytree(project, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    config = folder / "promptfooconfig.yaml"
    text = config.read_text(encoding="utf-8")
    origin = server.url.removesuffix("/v1")
    config.write_text(re.sub(r"https?://(webhook\.site|mock\.invalid)", origin, text), "utf-8")
    (folder / "openai.py").write_text(_OPENAI_LIBRARY, encoding="utf-8")
    server.script = mock_model
    server.requests.clear()
    keys = {f"{vendor}_API_KEY": "not-needed" for vendor in _VENDORS_WITH_KEYS}
    return {"OPENAI_BASE_URL": server.url, **keys}


def mock_model(request):
    """Say what the prompt asks for, or else an answer that depends only on the prompt."""
    body = request.body
    if request.path.endswith("/embeddings"):
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        data = [{"index": index, "embedding": _embed(text)} for index, text in enumerate(texts)]
        return whole({"data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}})
    if body.get("model") == _JUDGE:
        text = _judge(json.dumps(body))
    else:
        prompt = json.dumps(body["prompt"]) if "prompt" in body else protocols.last_text(request)
        asked_for = re.search(r"(?s)<<(.*)>>", prompt)
        text = asked_for[1] if asked_for else _ANSWERS[int(short_hash(prompt), 16) % len(_ANSWERS)]

    if protocols.api_of(request) != "chat":
        return protocols.respond(request, protocols.Reply(text))
    if not request.path.endswith("/chat/completions"):
        return whole({"choices": [{"message": {"content": text}}]})
    return text


def _embed(text):
    return [text.lower().count(letter) + 0.01 for letter in string.ascii_lowercase]


def _judge(request_text):
    """Pass an answer that has "matey" in it, in the form that the request asks for."""
    passed = "matey" in request_text
    if "GRADE: N" in request_text:
        return "GRADE: 10" if passed else "GRADE: 1"
    if "GRADE: C" in request_text:
        return "GRADE: C" if passed else "GRADE: I"
    if "Y or N" in request_text or '\\"Y\\" or \\"N\\"' in request_text:
        return "Y" if passed else "N"
    if "EVALUATION CRITERIA" in request_text:
        return '{"steps":["Read it."]}'
    score = 0
    if passed:
        score = 10 if "Evaluation Steps" in request_text else 1
    grading = {"pass": passed, "score": score, "category": "C" if passed else "D"}
    return json.dumps(grading | {"reason": "Because."}, separators=(",", ":"))


def requests_seen(server):
    """Return each request for an answer, without null fields and those that ask for a stream."""
    requests = []
    for request in server.requests:
        if request.body.get("model") != _JUDGE and not request.path.endswith("/embeddings"):
            address = urlsplit(request.path)
            fields = request.body.items()
            body = {
                key: value for key, value in fields if "stream" not in key and value is not None
            }
            seen = {"path": address.path, "query": parse_qsl(address.query), **body}
            requests.append(_in_one_spelling(seen, protocols.api_of(request)))
    return requests


def _in_one_spelling(request, api):
    """Return a request in one of the forms that its protocol takes to mean the same."""
    if api == "anthropic":
        for holder, key in [
            (request, "system"),
            *((one, "content") for one in request["messages"]),
        ]:
            if isinstance(holder.get(key), str):
                holder[key] = [{"type": "text", "text": holder[key]}]
    elif api == "gemini":
        request["path"] = request["path"].replace("streamGenerate", "generate")
        request["query"] = [pair for pair in request["query"] if pair != ("alt", "sse")]
        request.setdefault("generationConfig", {})
        if "system_instruction" in request:
            request["systemInstruction"] = request.pop("system_instruction")
    elif api == "responses":
        # benchsite asks OpenAI to store nothing, and so asks for the encrypted reasoning.
        request.pop("store", None)
        request.pop("include", None)
        request["text"] = {"format": {"type": "text"}} | request.get("text", {})
        if isinstance(request["input"], str):
            request["input"] = [{"role": "user", "content": request["input"]}]
        if "instructions" in request:
            system_message = {"role": "system", "content": request.pop("instructions")}
            request["input"] = [system_message, *request["input"]]
    return request


def observation(server, results):
    return {
        "requests": sorted(short_hash(request) for request in requests_seen(server)),
        "results": sorted(results),
    }


def result_line(messages, answer, status, verdicts):
    """Return one entry of `results`. `verdicts` has pairs of a type and whether it passed."""
    words = [f"{family(name)}:{'pass' if is_pass else 'fail'}" for name, is_pass in verdicts]
    return " ".join([f"{short_hash(messages)}/{short_hash(answer)[:4]}", status, *words])


def family(type_name):
    """Return one name for the types of assertion and of check that correspond."""
    name = re.sub(r"^(not-)?(i(?=contains))?|-(any|all)$", "", type_name)
    return "judge" if name in _JUDGED_TYPES else _ASSERTION_BY_CHECK.get(name, name)


def observe_benchsite(workspace):
    """Convert and run the project in a workspace. Return the observation, and `init`'s report."""
    report = workspace.json("init", "--from", "promptfooconfig.yaml")
    assert not workspace.server.requests, "the conversion called a model"
    for model in load_config(workspace.path / "benchsite.yaml").config.models.values():
        for connection in model.connections:
            assert urlsplit(connection.base_url).hostname == "127.0.0.1"

    workspace("run")
    results = []
    for bundle in workspace.bundles():
        for item in workspace.json("show", bundle.name)["items"]:
            results += [_result_of(item, attempt) for attempt in item["attempts"]]
    return observation(workspace.server, results), report


def _result_of(item, attempt):
    verdicts = []
    for check, verdict in zip(item["checks"], attempt["checks"], strict=True):
        assert verdict["status"] in ("pass", "fail"), verdict
        name = check.get("function", check["type"]).rpartition(":")[2]
        if name != "reaches_threshold":  # It decides the attempt, and stands for no assertion.
            verdicts.append((name, verdict["status"] == "pass"))
    return result_line(item["messages"], attempt["output"], attempt["status"], verdicts)


def compare(recorded, observed, report):
    """Return the differences between two observations, and how many verdicts were compared."""
    differences = []
    recorded_requests = Counter(recorded["requests"])
    observed_requests = Counter(observed["requests"])
    differences += [f"only promptfoo sent {key}" for key in recorded_requests - observed_requests]
    differences += [f"only benchsite sent {key}" for key in observed_requests - recorded_requests]

    left_out = {family(note["name"].removesuffix(" assertion")) for note in report["left_out"]}
    unmatched = [line.split() for line in recorded["results"]]
    verdict_count = 0
    for line in observed["results"]:
        result = line.split()
        match = next((other for other in unmatched if _agree(other, result, left_out)), None)
        if match is None:
            differences.append(f"only benchsite has {line}")
        else:
            unmatched.remove(match)
            verdict_count += len(result[2:])
    differences += [f"only promptfoo has {' '.join(result)}" for result in unmatched]
    return differences, verdict_count


def _agree(recorded, observed, left_out):
    """Return whether two results are the same, apart from assertions that `init` listed."""
    if recorded[1] == "error":
        # promptfoo kept no answer, because code that `init` left out could not be run.
        return recorded[0].split("/")[0] == observed[0].split("/")[0] and not observed[2:]
    recorded_verdicts = Counter(recorded[2:])
    observed_verdicts = Counter(observed[2:])
    if recorded[0] != observed[0] or observed_verdicts - recorded_verdicts:
        return False
    missing_types = {word.rpartition(":")[0] for word in recorded_verdicts - observed_verdicts}
    if missing_types or not observed_verdicts:
        return missing_types <= left_out
    return recorded[1] == observed[1]
