"""Load and faults on real processes, in their long form.

python -m benchmarks.endurance [burst] [soak] [crashes] [outages] [failover] [cap] [--seed N]
"""

import argparse
import asyncio
import signal
from pathlib import Path
from time import perf_counter

import psutil

from benchmarks.rig import add_server_options, change, install, instant_model, show
from bot.memory.hindsight.embedded.launch import Launch
from bot.memory.hindsight.embedded.server import EmbeddedServer
from tests.fakes.groq import FakeGroq
from tests.fakes.slack import FakeSlack
from tests.harness.changes import printing
from tests.harness.crashes import crash_and_count
from tests.harness.postgres import postgres_server
from tests.harness.processes import Bot

PEOPLE = [f"UP{n}" for n in range(20)]


def answered(slack):
    return sum("Review again" in message.buttons for message in slack.history)


async def send(slack, count):
    return await asyncio.gather(
        *(slack.command("/review " + change(20, 1, n), user=PEOPLE[n % len(PEOPLE)]) for n in range(count))
    )


async def all_answered(slack, count, timeout=300):
    async with asyncio.timeout(timeout):
        while answered(slack) < count:
            await asyncio.sleep(0.25)


async def burst(slack, env, groq, seed):
    async with Bot(slack, env | instant_model(groq)):
        await send(slack, 1)
        await all_answered(slack, 1)
        await slack.mention(files={"big.diff": change(24_000).encode()})
        await slack.message("big.diff")
        await asyncio.sleep(0.15)
        assert answered(slack) == 1, "The large diff should still be under way."
        began = perf_counter()
        waits = sorted(ack.latency or 3 for ack in await send(slack, 100))
        await all_answered(slack, 102)
        figure = (
            f"p99 {waits[98] * 1000:.0f} ms, slowest {waits[99] * 1000:.0f} ms; "
            f"all answered in {perf_counter() - began:.0f} s"
        )
        show("100 commands at once during a 1 MB diff", figure, "p99 300 ms", waits[98] < 0.3)


async def soak(slack, env, groq, seed):
    async with Bot(slack, env | instant_model(groq)) as bot:
        await slack.command("/review teach Keep functions short.")
        sizes = []
        for _ in range(20):
            await send(slack, 100)
            await all_answered(slack, 100)
            await slack.until(lambda: len(slack.messages(button="Accept")) == 100)
            sizes.append(psutil.Process(bot.process.pid).memory_info().rss / 1e6)
            for record in (slack.history, slack.calls, groq.requests):
                record.clear()
        figure = ", ".join(f"{sizes[n - 1]:.0f} MB after {n * 100:,}" for n in (2, 10, 20))
        show("resident memory over 2,000 reviews", figure, "flat", sizes[-1] < sizes[4] * 1.05)


async def crashes(slack, env, groq, seed):
    outcome = await crash_and_count(slack, env | instant_model(groq), reviews=200, kills=30, seed=seed)
    lost = outcome["unanswered"] + outcome["verdicts_lost"] + outcome["verdicts_doubled"]
    show(
        "kill -9",
        ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in outcome.items()),
        "nothing lost",
        not lost,
    )


async def outages(slack, env, groq, seed):
    """These need an embedded server of the bot's own."""
    home = Path(env["PRECEDENT_HOME"])

    async def review():
        mark, began = slack.mark(), perf_counter()
        await slack.command("/review " + printing())
        return "degraded" in (await slack.message("1 finding", after=mark)).text, perf_counter() - began

    async def healed():
        began = perf_counter()
        while (await review())[0]:
            await asyncio.sleep(1)
        return perf_counter() - began

    try:
        async with Bot(slack, {"PRECEDENT_HOME": str(home)}) as bot:
            await slack.command("/review teach Keep functions short.")
            await healed()
            for name, fault in (("killed", signal.SIGKILL), ("hung", signal.SIGSTOP)):
                await asyncio.sleep(3)
                Launch.read(home.resolve() / "search/server.json").process().send_signal(fault)
                degraded, took = await review()
                figure = f"degraded review in {took:.1f} s, healed by itself in {await healed():.0f} s"
                show(f"Hindsight {name}", figure, "3 s", degraded and took < 3)
            groq.latency = 60
            await bot.restart(**instant_model(groq))
            await slack.command("/review " + printing())
            await slack.until(lambda: groq.requests)
            began = perf_counter()
            await bot.stop()
            show(
                "SIGTERM during a slow review",
                f"{perf_counter() - began:.1f} s",
                "10 s",
                perf_counter() - began < 10,
            )
    finally:
        await EmbeddedServer(home, print).destroy()


async def failover(slack, env, groq, seed):
    with postgres_server(Path(env["PRECEDENT_HOME"]).parent) as new_database:
        env = env | instant_model(groq) | {"PRECEDENT_DATABASE_URL": new_database()}
        machines = [env | {"PRECEDENT_HOME": f"{env['PRECEDENT_HOME']}{n}"} for n in range(3)]
        async with Bot(slack, machines[0]) as doomed, Bot(slack, machines[1]), Bot(slack, machines[2]):
            groq.latency = 4
            await send(slack, 60)
            await slack.until(lambda: len(groq.requests) > 30)
            await doomed.kill()
            began = perf_counter()
            await all_answered(slack, 60)
            show(
                "one of three machines dies during 60 reviews",
                f"all answered {perf_counter() - began:.0f} s later",
                "60 s",
                perf_counter() - began < 60,
            )


async def cap(slack, env, groq, seed):
    async with Bot(slack, env | instant_model(groq)):
        groq.fail_next(429, retry_after=130)
        began = perf_counter()
        await slack.command("/review " + printing())
        await slack.message("I will finish here")
        partial = perf_counter() - began
        await slack.message("1 file read", timeout=200)
        figure = f"partial after {partial:.1f} s, finished by itself after {perf_counter() - began:.0f} s"
        show("the model says to wait 130 s", figure, "both", len(slack.messages(button="Accept")) == 1)


TRIALS = {trial.__name__: trial for trial in (burst, soak, crashes, outages, failover, cap)}


async def main(options):
    for name in options.trials or TRIALS:
        async with install(options.home) as env, FakeSlack() as slack, FakeGroq() as groq:
            slack.timeout = 120
            for person in PEOPLE:
                slack.add_user(person, f"Person {person}")
            await TRIALS[name](slack, env, groq, options.seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--seed", type=int, default=0)
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
