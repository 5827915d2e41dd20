"""Records what real servers say to `benchsite probe`, for the demo. The 8-bit models have to be running."""

import json
import tempfile
from pathlib import Path

import httpx
import yaml

from benchsite.cli import invoke
from benchsite.demo.recording import load_recording, probe_key
from benchsite.demo.server import serving
from benchsite.project.project import Project
from benchsite.records.redact import without_paths

ROOT = Path(__file__).parents[1]


def record(name: str, settings: dict, upstream: str, recorded: dict) -> None:
    def forward(path: str, body: bytes, content_type: str) -> tuple[int, str, str]:
        address = httpx.URL(upstream).copy_with(path=path)
        response = httpx.post(
            address, content=body, headers={"Content-Type": content_type}, timeout=300
        )
        kept = response.status_code, response.headers["content-type"], without_paths(response.text)
        return recorded.setdefault(probe_key(path, body, content_type), kept)

    with serving(forward) as url, tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "benchsite.yaml"
        config.write_text(
            yaml.safe_dump({"models": {name: settings | {"base_url": url}}}, sort_keys=False)
        )
        if invoke(["--config", str(config), "probe"]):
            raise SystemExit(f"{name} could not be probed")


if __name__ == "__main__":
    configured, responses = Project.open(ROOT / "benchsite.yaml").config.models, {}
    for model, own in load_recording().models.items():
        if own["labels"]["quant"] == "Q8_0":
            record(model, own, configured[model].base_url, responses)
    (ROOT / "benchsite/demo/probes.json").write_text(json.dumps(responses, indent=0) + "\n")
