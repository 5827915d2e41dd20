"""Writes benchsite/demo/probes.json, which holds real servers' responses to `benchsite probe`.

The servers of the 8-bit models in this repository's benchsite.yaml have to be running.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import httpx
import yaml

from benchsite.cli import invoke
from benchsite.demo.recording import Response, load_recording, probe_key
from benchsite.demo.server import serving
from benchsite.project.project import Project
from benchsite.records.redact import without_paths

ROOT = Path(__file__).parents[1]
TARGET = ROOT / "benchsite/demo/probes.json"


def record_probe(
    name: str, settings: dict[str, Any], server_url: str, recorded: dict[str, Response]
) -> None:
    """Probe one model through a local relay, which adds each response to `recorded`."""

    def forward(path: str, body: bytes, content_type: str) -> Response:
        address = httpx.URL(server_url).copy_with(path=path)
        headers = {"Content-Type": content_type}
        response = httpx.post(address, content=body, headers=headers, timeout=300)
        text = without_paths(response.text)
        to_keep = (response.status_code, response.headers["content-type"], text)
        return recorded.setdefault(probe_key(path, body, content_type), to_keep)

    with serving(forward) as relay_url, tempfile.TemporaryDirectory() as folder:
        config = {"models": {name: settings | {"base_url": relay_url}}}
        config_path = Path(folder) / "benchsite.yaml"
        config_path.write_text(yaml.safe_dump(config, sort_keys=False))
        exit_code = invoke(["--config", str(config_path), "probe"])
        if exit_code != 0:
            raise SystemExit(f"{name} could not be probed.")


def main() -> None:
    configured_models = Project.open(ROOT / "benchsite.yaml").config.models
    recorded: dict[str, Response] = {}
    for name, settings in load_recording().models.items():
        if settings["labels"]["quant"] == "Q8_0":
            record_probe(name, settings, configured_models[name].base_url, recorded)
    TARGET.write_text(json.dumps(recorded, indent=0) + "\n")


if __name__ == "__main__":
    main()
