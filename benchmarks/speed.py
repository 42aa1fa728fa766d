"""Every speed target, with an instant scripted model and a real Hindsight.

python -m benchmarks.speed
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from benchmarks.rig import add_server_options, change, install, instant_model, rules, show
from bot.clock import Clock
from bot.memory import editing
from bot.talk.questions.asking import ask
from tests.fakes.groq import FakeGroq
from tests.fakes.slack import FakeSlack
from tests.harness.changes import added, claim, saying
from tests.harness.office import REPO, open_office
from tests.harness.processes import COMMAND, Bot, environment
from tests.repos.scratch import Scratch

ROUNDS = 21


async def seconds(work):
    began = perf_counter()
    await work
    return perf_counter() - began


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


async def whole_process(env, *arguments, statuses=(0,), cwd=None):
    """Seconds, peak megabytes, and seconds of processor time, which a busy machine distorts less."""

    def run():
        began, used, quiet = perf_counter(), children_cpu(), subprocess.DEVNULL
        child = subprocess.Popen(
            [*COMMAND, *arguments],
            env=environment(env) | {"PYTHONDONTWRITEBYTECODE": ""},
            cwd=cwd or Path(env["PRECEDENT_HOME"]).parent,
            stdout=quiet,
            stderr=quiet,
        )
        peak = 0
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(child.pid).memory_info().rss)
            time.sleep(0.005)
        assert child.returncode in statuses, child.returncode
        return perf_counter() - began, peak / 1e6, children_cpu() - used

    return await asyncio.to_thread(run)


async def stock(office, count, seed=0):
    await office.ledger.write(editing.insert, rules(count, seed), "benchmark", office.clock.now())
    await office.index()


async def first_finding(env):
    async with FakeSlack() as slack, Bot(slack, env):
        for files in (1, 4):
            waits = []
            for seed in range(ROUNDS):
                mark, text = slack.mark(), f"/review --repo {REPO} {change(200, files, seed)}"
                began = perf_counter()
                await slack.command(text)
                while not slack.messages(after=mark, button="Accept"):
                    await asyncio.sleep(0.002)
                waits.append(perf_counter() - began)
                await asyncio.sleep(0.3)
            assert slack.messages("of 1,000 in scope") and not slack.messages("degraded")
            show(
                f"/review to first finding, 200 lines in {files} file(s)",
                f"{median(waits) * 1000:.0f} ms",
                "400 ms",
                median(waits) < 0.4,
            )


async def cost_of_memory(office, groq):
    for files in (1, 10):
        times, calls = {True: [], False: []}, {True: 0, False: 0}
        for seed in range(ROUNDS):
            for on in (True, False):
                # A new change each time: the second review of one would find its parsing done.
                diff, before = change(200, files, 100 + 2 * seed + on), len(groq.requests)
                times[on].append(await seconds(office.review(diff, use_memory=on)))
                calls[on] += len(groq.requests) - before
        extra, more = median(times[True]) - median(times[False]), calls[True] - calls[False]
        show(
            f"memory on against off, {files} file(s)",
            f"{extra * 1000:+.0f} ms, {more:+} model calls",
            "1 s, none",
            extra < 1 and more <= 0,
        )


async def verdicts(office, groq):
    indexing = asyncio.create_task(office.services.indexer.run_forever())
    in_force, searchable = [], []
    for topic in ("kettles", "violins", "glaciers", "parrots", "bicycles", "volcanoes", "tulips"):
        groq.reply = saying(claim("a.py", 1, "tmp = 1", lesson=f"Keep {topic} apart."))
        finding = (await office.review(added("a.py", "tmp = 1"))).findings[0]
        began = perf_counter()
        memory = (await office.accept(finding)).created
        assert memory.id in await office.memories()
        in_force.append(perf_counter() - began)
        while not (await office.memories())[memory.id].indexed:
            await asyncio.sleep(0.005)
        assert memory.id in [found.id for found in (await ask(office.caller(), f"{topic}?")).memories]
        searchable.append(perf_counter() - began)
    indexing.cancel()
    groq.reply = saying()
    show("a verdict is in force", f"{median(in_force) * 1000:.0f} ms", "100 ms", median(in_force) < 0.1)
    show("and searchable", f"{median(searchable) * 1000:.0f} ms", "1 s", median(searchable) < 1)


async def start_up(name, target, env, *arguments, **options):
    """The first run, which compiles bytecode, does not count. `{run}` in an argument is the run's number."""
    _, *runs = [
        await whole_process(env, *(each.format(run=run) for each in arguments), **options) for run in range(6)
    ]
    took, _, cpu = map(median, zip(*runs, strict=True))
    show(name, f"{took:.2f} s ({cpu:.2f} s of processor time)", f"{target} s", took < target)


async def commands(env):
    folder = Path(env["PRECEDENT_HOME"]).parent
    for name, text in {
        # A diff that was reviewed before would not go to the model.
        **{f"small{run}": change(200, 1, 900 + run) for run in range(6)},
        "1mb": change(24_000, 40),
        "1mb-file": change(24_000),
        "huge": "+" * 99 + "\n",
    }.items():
        (folder / name).write_text(text * (500_000 if name == "huge" else 1))
    await start_up("precedent --help", 0.4, env, "--help")
    await start_up("precedent review, whole process", 1.0, env, "review", "small{run}", "--repo", REPO)
    clone = Scratch(folder / "clone", {"README.md": "A clone.\n"})
    hook = (env | {"GROQ_API_KEY": ""}, "review", "--staged", "--repo", REPO)
    await start_up("the hook, nothing staged", 0.5, *hook, cwd=clone.folder)
    clone.git("apply", "--index", folder / "small0")
    (folder / "rules.jsonl").write_text("\n".join(json.dumps({"text": rule.text}) for rule in rules(100)))
    from_file = ("--memory-file", str(folder / "rules.jsonl"))
    await start_up("the hook, 100 rules in a file, no model", 0.5, *hook, *from_file, cwd=clone.folder)
    await start_up("the hook, the ledger, no model", 1.0, *hook, cwd=clone.folder)
    for name, shape in (("1mb", "40 files"), ("1mb-file", "one file")):
        took, peak, _ = await whole_process(env | {"GROQ_API_KEY": ""}, "review", name, "--repo", REPO)
        size = (folder / name).stat().st_size / 1e6
        show(
            f"{size:.2f} MB diff in {shape}, whole process",
            f"{took:.1f} s, {peak:.0f} MB",
            "5 s, 400 MB",
            took < 5 and peak < 400,
        )
    took, *_ = await whole_process(env, "review", "huge", statuses=(2,))
    show("50 MB refused, whole process", f"{took:.2f} s", "1 s", took < 1)


async def review_cost(office, lines=200, files=1):
    """Median seconds, and the peak of what Python allocates for one review."""
    times = [await seconds(office.review(change(lines, files, seed))) for seed in range(7)]
    diff = change(lines, files, 7)
    tracemalloc.start()
    await office.review(diff)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return median(times), peak


def show_growth(name, small, large):
    time_ratio, memory_ratio = (after / before for before, after in zip(small, large, strict=True))
    show(
        f"ten times the {name}",
        f"{time_ratio:.1f}× the time, {memory_ratio:.1f}× the memory",
        "10×",
        max(time_ratio, memory_ratio) <= 10,
    )


async def growth(office):
    show_growth(
        "diff (2,000 to 20,000 lines)",
        await review_cost(office, 2000, 4),
        await review_cost(office, 20_000, 40),
    )
    costs = []
    for more in (200, 1800):
        for seed in range(more):
            await office.review(change(5, 1, seed), use_memory=False)
        costs.append(await review_cost(office))
    show_growth("stored reviews (200 to 2,000)", *costs)
    before = await review_cost(office)
    await stock(office, 9000, seed=1)
    show_growth("memories (1,000 to 10,000)", before, await review_cost(office))


async def main(options):
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, 1,000 memories in scope.")
    async with install(options.home) as plain, FakeGroq() as groq:
        env = plain | instant_model(groq)
        async with open_office(env, Clock()) as office:
            await stock(office, 1000)
            if not options.terminal:
                await first_finding(env)
                await verdicts(office, groq)
            await cost_of_memory(office, groq)
        await commands(env)
        if not (options.quick or options.terminal):
            async with open_office(
                plain | {"PRECEDENT_HOME": plain["PRECEDENT_HOME"] + "2"}, Clock()
            ) as office:
                await stock(office, 1000)
                await growth(office)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="leave out the growth figures, which take minutes"
    )
    parser.add_argument("--terminal", action="store_true", help="only commands, and the cost of memory")
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
