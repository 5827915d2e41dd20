"""Helpers for tests of the user's own applications."""

import socket


def use_models(workspace, **models):
    """Write a benchsite.yaml with these models, which retry nothing unless they say so."""
    models = {name: {"retries": 0} | settings for name, settings in models.items()}
    workspace.write("benchsite.yaml", {"models": models})


def use_function(workspace, source, **settings):
    """Make the function `answer` in `source` the project's one model, which is called "app"."""
    workspace.write("app.py", source)
    use_models(workspace, app={"function": "app.py:answer", **settings})


def attempts_of_latest_run(workspace):
    """Return the first attempt at each item of the newest run, by the item's id."""
    return {item["id"]: item["attempts"][0] for item in workspace.json("show", "latest")["items"]}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
