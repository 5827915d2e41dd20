"""Things that a machine may lack. Their tests skip, except where everything is required."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("BENCHSITE_TEST_STRICT") else pytest.skip)(reason)
    return present


def public_data(name):
    path = Path(os.environ.get("BENCHSITE_TEST_DATA") or ROOT.parent / "shared" / "data") / name
    need(
        path.exists(),
        f"public data {name} is missing: set BENCHSITE_TEST_DATA to the folder that holds it",
    )
    return path.resolve()


def sandbox():
    need(shutil.which("bwrap") or shutil.which("sandbox-exec"), "no sandbox: install bubblewrap")


def package(name):
    """Import and return a module that only the dev extra installs."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return need(False, f"{name} is missing: install the dev extra")


def scikit_learn_metrics():
    return package("sklearn.metrics")
