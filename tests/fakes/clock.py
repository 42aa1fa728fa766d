"""A clock on which waiting takes no real time."""

import asyncio
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from bot.clock import Clock

_TICK = 0.002
# Something that never rests, such as a tight polling loop, must not stop time for good.
_LONGEST_BUSY = 2.0


class _Activity:
    """Counts a loop's callbacks and its unfinished calls in threads. asyncio has no hook for going idle."""

    def __init__(self, loop):
        self.callbacks = 0
        self.threads = set()
        call_soon, run_in_executor = loop.call_soon, loop.run_in_executor

        def counted_call_soon(*args, **options):
            self.callbacks += 1
            return call_soon(*args, **options)

        def counted_run_in_executor(*args):
            future = run_in_executor(*args)
            self.threads.add(future)
            future.add_done_callback(self.threads.discard)
            return future

        loop.call_soon, loop.run_in_executor = counted_call_soon, counted_run_in_executor

    @classmethod
    def of_running_loop(cls):
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return None
        if not hasattr(loop, "simulated_activity"):
            loop.simulated_activity = cls(loop)
        return loop.simulated_activity


class SimulatedClock(Clock):
    """Stands still while there is work, and jumps to the next sleeper after `quiet` real seconds without any.

    Waiting on another process looks like no work: raise `quiet`, or use `hold()`.
    With `auto=False`, only `set` and `advance` move it.
    """

    def __init__(self, start=None, *, auto=True, quiet=0.008):
        self.start = start or datetime(2026, 1, 5, 9, tzinfo=UTC)
        self.auto = auto
        self._now = self.start
        self._quiet_ticks = max(2, round(quiet / _TICK))
        self._sleepers = {}
        self._holds = 0
        self._watching = None
        _Activity.of_running_loop()

    def now(self):
        _Activity.of_running_loop()
        return self._now

    @property
    def elapsed(self):
        return (self._now - self.start).total_seconds()

    @property
    def sleepers(self):
        return len(self._sleepers)

    def set(self, moment):
        self._now = moment
        for future, due in list(self._sleepers.items()):
            if due <= moment:
                del self._sleepers[future]
                if not future.done():
                    future.set_result(None)

    def advance(self, seconds=0, **units):
        """`advance(30)`, `advance(days=91)` or `advance(timedelta(...))`."""
        step = seconds if isinstance(seconds, timedelta) else timedelta(seconds=seconds, **units)
        self.set(self._now + step)

    @contextmanager
    def hold(self):
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1

    async def sleep(self, seconds):
        if seconds <= 0:
            await asyncio.sleep(0)
            return
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        self._sleepers[future] = self._now + timedelta(seconds=seconds)
        if self._watching is not loop:
            self._watching = loop
            self._watch(_Activity.of_running_loop(), None, 0, time.monotonic())
        try:
            await future
        finally:
            self._sleepers.pop(future, None)

    def _watch(self, activity, callbacks, quiet_ticks, since):
        # A timer, not a task, so that watching is not itself activity.
        if not self._sleepers:
            self._watching = None
            return
        quiet_ticks = quiet_ticks + 1 if activity.callbacks == callbacks and not activity.threads else 0
        if self._holds or not self.auto:
            quiet_ticks, since = 0, time.monotonic()
        elif quiet_ticks >= self._quiet_ticks or time.monotonic() - since > _LONGEST_BUSY:
            self.set(max(self._now, min(self._sleepers.values())))
            quiet_ticks, since = 0, time.monotonic()
        self._watching.call_later(_TICK, self._watch, activity, activity.callbacks, quiet_ticks, since)
