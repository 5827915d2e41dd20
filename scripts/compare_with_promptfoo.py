"""Run promptfoo, and the converted project, on one mock, and compare requests and verdicts.

promptfoo contacts its maker even when its telemetry is off, so this runs only where there is no
network but loopback. On Linux, as root:

    ip netns add compare && ip -n compare link set lo up
    ip netns exec compare python -m scripts.compare_with_promptfoo --promptfoo PATH --record

With --record, what promptfoo did is saved for the tests, which then need no promptfoo.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support import promptfoo as support
from tests.support.needs import public_data
from tests.support.server import Server
from tests.support.workspace import Workspace

_SECONDS_FOR_A_PROJECT = 600
_STATUS_BY_FAILURE_REASON = ("pass", "fail", "error")


def run_promptfoo(program, arguments, folder):
    environment = os.environ | {
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
        "PROMPTFOO_CONFIG_DIR": str(folder / ".promptfoo"),
        "PROMPTFOO_PYTHON": sys.executable,
    }
    return subprocess.run(
        [program, *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=_SECONDS_FOR_A_PROJECT,
    )


def observe_promptfoo(program, folder, server):
    done = run_promptfoo(program, ["eval", "--no-cache", "--no-table", "-o", "out.json"], folder)
    if not (folder / "out.json").exists():
        sys.exit(f"promptfoo wrote no results:\n{done.stdout}\n{done.stderr}")
    results = json.loads((folder / "out.json").read_text(encoding="utf-8"))["results"]["results"]
    return support.observation(server, [result_line(result) for result in results])


def result_line(result):
    answer = (result.get("response") or {}).get("output")
    if not isinstance(answer, str):
        answer = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
    components = (result.get("gradingResult") or {}).get("componentResults") or []
    messages = messages_in(result["prompt"]["raw"])
    status = _STATUS_BY_FAILURE_REASON[result["failureReason"]]
    return support.result_line(messages, answer, status, verdicts_in(components))


def messages_in(prompt):
    if prompt.lstrip().startswith(("[", "- role:")):
        return yaml.safe_load(prompt)
    return [{"role": "user", "content": prompt}]


def verdicts_in(components):
    """Return the type of each assertion, and whether it passed."""
    verdicts = []
    remaining = list(components)
    while remaining:
        component = remaining.pop(0)
        if "assertionSet" in component.get("metadata", {}):
            continue  # The members of the set come next.
        # The parts of a Python assertion's result follow it, and decide nothing.
        del remaining[: len(component.get("componentResults") or [])]
        assertion = component["assertion"]
        # promptfoo reports a pass for any assertion whose weight is 0.
        passed = component["score"] > 0 if assertion.get("weight") == 0 else component["pass"]
        verdicts.append((assertion["type"], passed))
    return verdicts


def compare_project(program, project, folder, server):
    """Print how the two tools differ on one project. Return promptfoo's observation, and that."""
    os.environ.update(support.copy_project(project, folder / "promptfoo", server))
    recorded = observe_promptfoo(program, folder / "promptfoo", server)
    requests = support.requests_seen(server)
    (folder / "requests.json").write_text(json.dumps(requests, indent=1), encoding="utf-8")

    support.copy_project(project, folder / "benchsite", server)
    observed, report = support.observe_benchsite(Workspace(folder / "benchsite", server))
    differences, verdict_count = support.compare(recorded, observed, report)
    assertion_count = sum(len(line.split()[2:]) for line in recorded["results"])
    print(
        f"{project.name}: {len(recorded['requests'])} requests, "
        f"{len(recorded['results'])} answers, {verdict_count} of {assertion_count} verdicts "
        f"carried over, {len(differences)} differences"
    )
    by_hash = {support.short_hash(one): one for one in requests + support.requests_seen(server)}
    for difference in differences:
        print(f"    {difference} {by_hash.get(difference.split()[-1], '')}")
    return recorded, differences


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="the projects to compare, by default all")
    parser.add_argument("--promptfoo", default="promptfoo", help="the promptfoo program")
    parser.add_argument("--record", action="store_true", help="save what promptfoo did")
    parser.add_argument("--keep", type=Path, help="a new folder to keep both tools' files in")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(__doc__)

    projects = sorted(public_data("promptfoo").glob("*/")) + sorted(support.OWN_PROJECTS.glob("*/"))
    projects = [
        project for project in projects if project.name in (options.names or [project.name])
    ]
    recording = {"projects": {}}
    if support.RECORDING.exists():
        recording = json.loads(support.RECORDING.read_text(encoding="utf-8"))

    server = Server()
    differs = False
    with tempfile.TemporaryDirectory() as temporary:
        version = run_promptfoo(options.promptfoo, ["--version"], Path(temporary))
        recording["version"] = version.stdout.strip()
        print(f"promptfoo {recording['version']}")
        for project in filter(Path.is_dir, projects):
            folder = (options.keep or Path(temporary)).resolve() / project.name
            recorded, differences = compare_project(options.promptfoo, project, folder, server)
            recording["projects"][project.name] = recorded
            differs = differs or bool(differences)
    server.close()

    if options.record:
        support.RECORDING.write_text(json.dumps(recording, indent=1) + "\n", encoding="utf-8")
    return 1 if differs else 0


if __name__ == "__main__":
    sys.exit(main())
