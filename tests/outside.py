"""Other people's data and tools, which are read in place from a folder beside the checkout."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def need(found, what):
    """Skip without it on a contributor's machine. Fail without it where `.ci/run` has provided it."""
    if not found:
        (pytest.fail if os.environ.get("PRECEDENT_TEST_EVERYTHING") else pytest.skip)(f"needs {what}")


def shared(name):
    path = ROOT.parent / "shared" / name
    need(path.exists(), f"shared/{name} beside the checkout")
    return path
