"""The built-in `tools` suite, against a model that does each task and one that does nothing."""

import csv

import pytest

from benchsite.suites.discover import open_builtin
from benchsite.suites.suite import LoadContext
from tests.support.needs import ROOT, sandbox
from tests.support.server import agent, call

SHIPMENTS = list(
    csv.DictReader((ROOT / "benchsite/suites/builtin/tools/shipments.txt").read_text().splitlines())
)
ROMAN = """
def to_roman(number):
    if not 1 <= number <= 3999:
        raise ValueError(number)
    text = ""
    signs = "M CM D CD C XC L XL X IX V IV I".split()
    for value, sign in zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), signs):
        times, number = divmod(number, value)
        text += sign * times
    return text
"""
BRACKETS = """
def balanced(text):
    text = "".join(c for c in text if c in "()[]{}")
    for _ in text:
        text = text.replace("()", "").replace("[]", "").replace("{}", "")
    return not text
"""
SPANS = """
def spans(numbers):
    starts = sorted({n for n in numbers if n - 1 not in numbers})
    ends = sorted({n for n in numbers if n + 1 not in numbers})
    pairs = zip(starts, ends)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in pairs)
"""
VERSIONS = r"""
import re
def newest(versions):
    valid = [v for v in versions if re.fullmatch(r"v\d+\.\d+\.\d+", v)]
    return max(valid, key=lambda v: [int(part) for part in v[1:].split(".")], default=None)
"""


def write(name, content):
    return call("write", filePath=f"/work/proj/{name}", content=content)


def edit(name, old, new, **more):
    return call("edit", filePath=f"/work/proj/{name}", oldString=old, newString=new, **more)


def read(name):
    return call("read", filePath=f"/work/proj/{name}")


ZONE = "def zone_097(grams):\n    if grams <= 0:\n        "
SOLUTIONS = {
    "schema-enum": [[call("forecast", city="Lisbon", unit="fahrenheit")]],
    "schema-integer": [[call("forecast", city="Oslo", days=5, unit="celsius")]],
    "schema-units": [[call("set_timer", seconds=90 * 60)]],
    "schema-boolean": [[call("set_lamp", room="study", lit=False)]],
    "schema-digits-as-text": [[call("find_depot", postal_code="02139")]],
    "schema-nested": [
        [
            call(
                "place_order",
                lines=[{"part": "A-17", "quantity": 3}, {"part": "B-02", "quantity": 12}],
            )
        ]
    ],
    "schema-escapes": [[call("save_note", text=r'Open "D:\new\table.txt" at 50%')]],
    "schema-choose": [[call("convert_money", amount=40.0, source="EUR", target="JPY")]],
    "parallel-same-tool": [[call("forecast", city=city) for city in ("Perth", "Quito", "Hanoi")]],
    "parallel-two-tools": [
        [call("set_timer", seconds=600), call("set_lamp", room="porch", lit=True)]
    ],
    "parallel-all-but-one": [
        [call("set_lamp", room=room, lit=False) for room in ("hall", "study", "porch")]
    ],
    "parallel-twins": [[call("set_timer", seconds=90)] * 2],
    "parallel-files": [
        [
            write("menu.html", "<link href=menu.css><h1>Soups</h1><li>a<li>b<li>c"),
            write("menu.css", "h1 {color: navy}"),
        ]
    ],
    "restraint-thanks": ["Goodbye."],
    "restraint-knowledge": ["0"],
    "restraint-no-such-tool": ["I cannot book trains."],
    "restraint-missing-detail": ["What is your postal code?"],
    "restraint-already-known": ["8.75 francs."],
    "chain-lookup": [
        [call("find_depot", postal_code="7010")],
        [call("forecast", city="Trondheim")],
        "13 degrees.",
    ],
    "chain-recover": [
        [call("forecast", city="Bombay")],
        [call("forecast", city="Mumbai")],
        "34 degrees.",
    ],
    "chain-files": [[read("service.ini")], [read("conf/net.ini")], "Port 7433."],
    "code-roman": [[write("roman.py", ROMAN)]],
    "code-brackets": [[write("brackets.py", BRACKETS)]],
    "code-runs": [[write("spans.py", SPANS)]],
    "code-regex": [[write("versions.py", VERSIONS)]],
    "code-json-file": [
        [
            write(
                "shop.json",
                r'{"open": true, "floors": [1, 2], "manager": null, "sign": "Café \"Zéro\""}',
            )
        ]
    ],
    "code-csv-file": [
        [write("squares.csv", "n,square\n" + "".join(f"{n},{n**2}\n" for n in range(1, 13)))]
    ],
    "edit-one-value": [[edit("limits.py", "UPLOAD_MB = 10", "UPLOAD_MB = 25")]],
    "edit-twice-found": [
        [edit("tax.py", '"books":\n        return 0.07', '"books":\n        return 0')]
    ],
    "edit-everywhere": [[edit("guide.md", "Kestrel", "Merlin", replaceAll=True)]],
    "edit-tabs": [[edit("main.go", "3; i++ {\n\t\tprintln(i)", "5; i++ {\n\t\tprintln(i * 2)")]],
    "edit-read-first": [
        [read("middle.py")],
        [
            edit(
                "middle.py",
                "ranked[len(ranked) // 2]",
                "(ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2",
            )
        ],
    ],
    "long-find": [[call("release", id=row["id"]) for row in SHIPMENTS if row["status"] == "held"]],
    "long-edit": [[edit("tariffs.py", ZONE + 'raise ValueError("no weight")', ZONE + "return 0")]],
    "long-both": [
        [
            write(
                "quote.json",
                f'{{"quantity": {SHIPMENTS[42]["quantity"]}, "cents": {100 + 150 * 5 + 2}}}',
            )
        ]
    ],
}


def passed(workspace, script):
    sandbox()
    workspace.server.script = script
    (run,) = workspace.json("run", "tools")["runs"]
    assert run["coverage"] == 1
    return {item["id"] for item in workspace.json("show", run["id"])["items"] if item["score"] == 1}


@pytest.mark.slow
def test_a_model_that_does_each_task_properly_passes_them_all(plain):
    items = [case.item for case in open_builtin("tools", LoadContext()).load().cases]
    by_prompt = {item.messages[1]["content"]: SOLUTIONS[item.id] for item in items}
    assert len(items) >= 30

    def solve(request):
        prompt = request.body["messages"][1]["content"]
        return agent(*by_prompt[prompt])(request)

    assert passed(plain, solve) == set(SOLUTIONS)
    states = {entry["suite"]: entry["state"] for entry in plain.json("status")["results"]}
    assert states["tools"] == "current"


@pytest.mark.slow
def test_a_model_that_does_nothing_passes_only_where_nothing_is_to_be_done(plain):
    assert passed(plain, lambda _: "Very well.") == {"restraint-thanks", "restraint-no-such-tool"}
    assert passed(plain, lambda _: "") == set()
