"""Converts a small promptfoo project in a workspace, and reads what was written."""

import yaml

CONFIG = "promptfooconfig.yaml"
KEY = "s3cr3t-Value-123456"
BASE = {
    "prompts": ["About {{topic}}"],
    "providers": ["openai:gpt-4o"],
    "tests": [{"vars": {"topic": "cats"}, "assert": [{"type": "contains", "value": "cat"}]}],
}


class Converted:
    def __init__(self, workspace, config=CONFIG):
        self.report = workspace.json("init", "--from", config)
        _, suite_path, *_ = self.report["files"]
        self.models = yaml.safe_load(workspace.read("benchsite.yaml"))["models"]
        self.suite = yaml.safe_load(workspace.read(suite_path))
        self.items = self.suite["items"]
        self.left_out = [note["name"] for note in self.report["left_out"]]
        self.changed = [note["name"] for note in self.report["changed"]]
        self.written = "".join(workspace.read(name) for name in self.report["files"])

    def reasons(self, name):
        """Return the reasons of the notes that have this name, as one text."""
        notes = self.report["left_out"] + self.report["changed"]
        return " ".join(note["reason"] for note in notes if note["name"] == name)


def convert(workspace, **keys):
    workspace.write(CONFIG, BASE | keys)
    return Converted(workspace)


def with_assertions(*assertions, **keys):
    return [{"vars": {"topic": "cats"}, "assert": list(assertions), **keys}]
