"""Loaded before `tests/conftest.py` and all that it imports."""

import os
import sys
from pathlib import Path

# Container images often set this, and then every process that a test starts compiles each library anew.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    sys.dont_write_bytecode = False
    sys.pycache_prefix = os.environ.setdefault(
        "PYTHONPYCACHEPREFIX", str(Path(__file__).with_name(".cache") / "bytecode")
    )
