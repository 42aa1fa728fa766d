"""Settings of the interpreter and of libraries that spare a short-lived process work it would never use."""

import gc
import os
import sys


def tune() -> None:
    # Imports and large diffs make many objects and no cycles. Collecting them is wasted time.
    gc.set_threshold(50_000)
    # Else pydantic reads the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Else numpy starts a thread for each core, and they spin. Nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # httpx imports its own command line, with click, rich and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def tune_for_review() -> None:
    """A review is what people wait for, in a hook most of all."""
    gc.set_threshold(1_000_000)
    from pydantic import BaseModel

    # A review uses few of the models that it imports, and table rows are never validated.
    BaseModel.model_config["defer_build"] = True


def skip_last_collection() -> None:
    """On its way out, Python would walk every imported object several times."""
    gc.freeze()
