"""Watching pull requests: the cost of idling, the wait after a push, crashes, and the record of findings.

    python -m benchmarks.watching idle | latency | crashes | findings [--forge gitlab]

All use a fake forge and a scripted model. `findings` runs the polls and jobs in this process on a simulated
clock, and the others drive a real `serve` with no Slack.
"""

import argparse
import asyncio
import logging
import random
import re
import statistics
import string
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager

import psutil

from benchmarks.rig import add_server_options, install, instant_model, show
from bot.clock import Clock
from bot.store import inbox
from bot.watch import watching
from bot.watch.polling import settling_time
from tests.fakes.forges import FakeGitHub, FakeGitLab
from tests.fakes.groq import FakeGroq
from tests.fakes.waiting import wait_for
from tests.harness.changes import flagging
from tests.harness.office import REPO, open_office
from tests.harness.processes import Bot
from tests.pulls.conftest import HastyClock
from tests.pulls.simulation import Simulation
from tests.pulls.site import Site

FORGES = {
    "github": (FakeGitHub, "GITHUB_API_URL", "GITHUB_TOKEN"),
    "gitlab": (FakeGitLab, "GITLAB_URL", "GITLAB_TOKEN"),
}


def settings_for(forge, options):
    return dict(zip(FORGES[options.forge][1:], (forge.url, forge.token), strict=True))


@asynccontextmanager
async def watched(options, repos, seconds):
    async with install(options.home) as env, FORGES[options.forge][0]() as forge, FakeGroq() as model:
        env |= instant_model(model) | settings_for(forge, options)
        env |= {"PRECEDENT_WATCH_SECONDS": str(seconds), "PRECEDENT_WATCH_TOKENS": "100000000"}
        # A whole day's work is done in minutes here, which the hourly limits are not made for.
        model.reply, forge.quota, forge.write_limits = flagging("tmp"), 10**6, []
        async with open_office(env, Clock()) as office:
            for repo in repos:
                forge.set_files(repo, {"README.md": "Hello\n"})
                forge.set_role(repo, "ada", "write")
                await watching.add(office.caller(), repo)
            async with Bot(None, env) as bot:
                yield forge, office, bot


def is_summarised(forge, repo, number):
    sha = forge.sha(repo, number)[:7]
    return any(f"commit {sha}" in comment.body for comment in forge.comments(repo, number))


async def idle(options):
    repos = [f"acme/service-{n}" for n in range(options.repos)]
    async with watched(options, repos, options.poll or 60) as (forge, office, bot):
        period = office.services.settings.watch_seconds
        process = psutil.Process(bot.process.pid)
        # Imports go on for a while after the start.
        for _ in range(30):
            if await share_of_a_core(process, 4) < 0.04:
                break
        quota, asked = forge.quota_used, len(forge.requests)
        busy = await share_of_a_core(process, options.polls * period)
        spent, requests = forge.quota_used - quota, len(forge.requests) - asked
        for repo in repos:
            await watching.remove(office.caller(), repo)
        polling = busy - await share_of_a_core(process, period)
    figure = f"{spent} in {requests} requests"
    show(f"quota, {len(repos)} idle repositories", figure, "0", bool(requests) and not spent)
    figure = f"{polling:.1%} of a core, of {busy:.1%} for all of `serve`"
    show(f"CPU of polling every {period:g} s", figure, "under 2%", polling < 0.02)


async def share_of_a_core(process, seconds):
    before = sum(process.cpu_times()[:4])
    await asyncio.sleep(seconds)
    return (sum(process.cpu_times()[:4]) - before) / seconds


async def latency(options):
    repo, waits = "acme/pay", []
    async with watched(options, [repo], options.poll or 1) as (forge, office, bot):
        period, settling = (
            office.services.settings.watch_seconds,
            settling_time(office.services).total_seconds(),
        )
        for turn in range((options.pushes or 20) + 1):
            await asyncio.sleep(1 + random.random() * period)
            (forge.push if turn else forge.open_pull)(repo, 1, {f"m{turn}.py": f"tmp = {turn}\n"})
            started = time.monotonic()
            await wait_for(
                lambda turn=turn: any(c.path == f"m{turn}.py" for c in forge.comments(repo, 1)),
                300,
                lambda: bot.log,
            )
            waits.append(time.monotonic() - started)
    first, *waits = waits
    limit = period + settling + 2
    figure = f"median {statistics.median(waits):.1f} s, worst {max(waits):.1f} s of {len(waits)}"
    show("push to comment", f"{figure}; the first took {first:.1f} s", f"{limit:g} s", max(waits) <= limit)


async def crashes(options):
    """Each pull request is pushed to again only once its last commit is reviewed, so none is superseded."""
    pushes, pick = options.pushes or 200, random.Random(options.seed)
    pulls = [(f"acme/service-{n % 2}", n + 1) for n in range(4)]
    pushed, kills = [], 0
    async with watched(options, sorted({repo for repo, _ in pulls}), options.poll or 0.3) as (
        forge,
        office,
        bot,
    ):

        async def push(repo, number, turns):
            for turn in turns:
                # Paced by the kills, so that they spread over the whole run.
                await wait_for(
                    lambda turn=turn: kills >= turn * options.kills // pushes - 1, 3600, lambda: bot.log
                )
                # Unlike the line that goes, or it would be taken for that line moved, and get no new comment.
                name = "".join(random.Random(turn).choices(string.ascii_lowercase, k=24))
                files = {f"m{turn}.py": f"tmp = {name}\n", f"m{turn - 2 * len(pulls)}.py": None}
                (forge.push if number in forge.repo(repo).pulls else forge.open_pull)(repo, number, files)
                pushed.append((repo, number, f"m{turn}.py"))
                await wait_for(lambda: is_summarised(forge, repo, number), 3600, lambda: bot.log)

        async def kill():
            nonlocal kills
            while kills < options.kills:
                due = kills * pushes // options.kills
                await wait_for(lambda due=due: len(pushed) >= due, 3600, lambda: bot.log)
                await kill_at_work(forge, bot, pick)
                kills += 1
                await bot.start()

        turns = (range(at, pushes, len(pulls)) for at in range(len(pulls)))
        await asyncio.gather(kill(), *(push(*pull, each) for pull, each in zip(pulls, turns, strict=True)))

        async def is_done():
            return not await office.ledger.read(inbox.unfinished)

        await wait_for(is_done, 600, lambda: bot.log)
    comments = [comment for pull in pulls for comment in forge.comments(*pull)]
    inline = Counter((c.pull.number, c.path) for c in comments if c.path and not c.parent)
    others = Counter(
        (c.pull.number, c.parent and c.parent.id, re.match(r"\S+", c.body)[0])
        for c in comments
        if c.parent or not c.path
    )
    missed = sum((number, path) not in inline for _, number, path in pushed)
    twice = sum(times - 1 for times in (*inline.values(), *others.values()))
    show(f"commits unreviewed, of {len(pushed)} with {kills} kills", str(missed), "0", not missed)
    show(f"comments posted twice, of {len(comments)}", str(twice), "0", not twice)


async def kill_at_work(forge, bot, pick):
    """Half come the moment that the forge has taken a write, before its reply. The rest come at any time."""
    wrote = asyncio.Event()

    def on_request(request):
        if (
            request.method == "POST"
            and not re.search("git-upload|graphql", request.path)
            and not wrote.is_set()
        ):
            bot.process.kill()
            wrote.set()

    forge.after_request = on_request if pick.random() < 0.5 else None
    waiting = asyncio.create_task(wrote.wait())
    await asyncio.wait([waiting], timeout=10 if forge.after_request else pick.uniform(0.2, 3))
    waiting.cancel()
    forge.after_request = None
    await bot.kill()


async def findings(options):
    """Each run of 250 steps has its own seed and install, so a failure can be repeated with `--seed`."""
    tally, broken = Counter(), []
    logging.getLogger("bot").setLevel(logging.ERROR)  # Each outage is logged, and they are meant.
    for seed, done in enumerate(range(0, options.steps, 250), options.seed):
        clock = HastyClock(auto=False)
        async with (
            install(options.home) as env,
            FORGES[options.forge][0](clock=clock) as forge,
            FakeGroq() as model,
        ):
            env |= instant_model(model) | settings_for(forge, options)
            forge.name, forge.quota, forge.write_limits = options.forge, 10**6, []
            forge.set_files(REPO, {"README.md": "Pay\n"}, private=True)
            for login in ("ada", "grace"):
                forge.set_role(REPO, login, "write")
            async with open_office(env | {"PRECEDENT_MIRRORS": str(seed % 4 == 0)}, clock) as office:
                await watching.add(office.caller(), REPO, status="high", daily_tokens=10**9)
                simulation = Simulation(Site(forge, office), model, seed)
                try:
                    await simulation.run(min(250, options.steps - done))
                except AssertionError as error:
                    broken.append(seed)
                    print(f"seed {seed}: {error}", flush=True)
                tally += simulation.tally
                tally["faults open twice"] += len(simulation.raised_twice)
        print(
            f"{tally['steps']:,} steps, {tally['faults open twice']} of {tally['faults']} faults open twice",
            file=sys.stderr,
            flush=True,
        )
    print(", ".join(f"{name} {times:,}" for name, times in sorted(tally.items())))
    show(f"runs that broke a promise, in {tally['steps']:,} steps", str(len(broken)), "0", not broken)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    runs = {run.__name__: run for run in (idle, latency, crashes, findings)}
    parser.add_argument("run", choices=runs)
    parser.add_argument("--forge", choices=("github", "gitlab"), default="github")
    parser.add_argument("--poll", type=float, help="seconds between polls")
    parser.add_argument("--repos", type=int, default=50)
    parser.add_argument("--polls", type=int, default=3, help="how many periods to idle for")
    parser.add_argument("--pushes", type=int)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    add_server_options(parser)
    arguments = parser.parse_args()
    asyncio.run(runs[arguments.run](arguments))
