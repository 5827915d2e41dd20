"""Helpers that write other tools' reports and import them."""

import json


def inspect_log(*scores_by_sample):
    """Return a log whose samples have these values by scorer. None makes a sample an error."""
    samples = []
    for index, scores in enumerate(scores_by_sample):
        sample = {"id": f"q{index}", "epoch": 1, "input": "Hi", "target": "x"}
        if scores is None:
            sample |= {"error": {"message": "no reply"}, "scores": {"includes": {"value": "C"}}}
        else:
            sample["scores"] = {scorer: {"value": value} for scorer, value in scores.items()}
        samples.append(sample)
    totals = [{"scorer": scorer, "name": scorer} for scorer in scores_by_sample[0]]
    evaluation = {"task": "s", "model": "m"}
    return {"eval": evaluation, "plan": {}, "results": {"scores": totals}, "samples": samples}


def import_runs(workspace, files, *arguments, code=0):
    """Write the files, import the first, and return its runs."""
    for name, content in files.items():
        workspace.write(name, content if isinstance(content, str) else json.dumps(content))
    return workspace.json("import", next(iter(files)), *arguments, code=code)["runs"]


def import_files(workspace, files, code=0):
    """Write the files, import the first as suite s on model m, and return its run."""
    (run,) = import_runs(workspace, files, "--suite", "s", "--model", "m", code=code)
    return run


def means(run):
    return {name: (totals["score"], totals["items"]) for name, totals in run["scores"].items()}


def items_of(workspace, run):
    return {item["id"]: item for item in workspace.json("show", run["id"])["items"]}


def statuses(workspace, run):
    """Return the status of each item's first attempt."""
    items = items_of(workspace, run)
    return {item_id: item["attempts"][0]["status"] for item_id, item in items.items()}


def stored_setup(workspace, run):
    return json.loads(workspace.read(f"{run['path']}/run.json"))["settings"]["setup"]


def make_first_version_import(workspace, run, source):
    """Edit a stored run to look as if version 0.1.0 had imported it, and had stored this hash."""
    record_path = f"{run['path']}/run.json"
    record = json.loads(workspace.read(record_path))
    record["provenance"]["imported"] = source
    del record["summary"]["score_variance"]
    workspace.write(record_path, json.dumps(record))
