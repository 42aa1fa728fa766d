"""Waiting for something that another process does."""

import asyncio
import inspect
import re
import time


async def wait_for(predicate, timeout, explain):
    """Return the predicate's first true value, or fail with `explain()`."""
    deadline = time.monotonic() + timeout
    while True:
        value = predicate()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(explain())
        await asyncio.sleep(0.02)


def contains(surface, wanted):
    """`wanted` is a piece of the visible text, or a compiled pattern."""
    return bool(wanted.search(surface.text)) if isinstance(wanted, re.Pattern) else wanted in surface.text
