"""Writes the demo's recording from this repository's results. Run it from the repository's root."""

import json
from dataclasses import asdict
from pathlib import Path

from benchsite.demo.recording import Recording, request_key
from benchsite.project.current_runs import work_tree
from benchsite.project.project import Project

TARGET = Path("benchsite/demo/recording.json")
SUITES = ("arithmetic", "knowledge")


def record(project: Project) -> Recording:
    """Each model's two newest runs of each suite: one before the last change of prompt, and one after."""
    recording = Recording({}, {}, {}, {})
    for (suite, model), runs in work_tree(project).by_key().items():
        if runs[0].run.findings:
            continue
        if suite not in SUITES:
            continue
        earlier, later = runs[-2:]
        identity = later.run.settings.model
        recording.models[model] = {
            "model": identity.id,
            "labels": identity.labels,
            "extra_body": identity.extra_body,
        }
        systems = earlier.run.settings.setup.system, later.run.settings.setup.system
        recording.prompts[str(later.run.settings.source)] = str(systems[0]), str(systems[1])
        for stored in (earlier, later):
            inputs = stored.inputs()
            for item_id, (output,) in stored.outputs().items():
                turn, usage = output.outcome.turns[0], output.outcome.usage
                reply = turn.text, turn.finish_reason, usage.input_tokens, usage.output_tokens
                recording.replies[request_key(identity.id, inputs[item_id].messages)] = reply
    for suite in SUITES:
        for path in project.suite_files[suite].load().files:
            recording.files[path.relative_to(project.root).as_posix()] = path.read_text(
                encoding="utf-8"
            )
    return recording


def serialise(recording: Recording) -> str:
    """A line for each entry, so that a new recording makes a readable diff."""
    sections = (
        f'"{name}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for name, entries in asdict(recording).items()
    )
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    TARGET.write_bytes(serialise(record(Project.open())).encode())
