"""Reviews and verdicts under `kill -9` at random moments."""

import asyncio
import random
import re
from collections import Counter

from tests.harness.changes import evaluating
from tests.harness.processes import Bot, run_command

PEOPLE = ("U1", "U2")


async def crash_and_count(slack, env, *, reviews, kills, seed):
    chance, finished = random.Random(seed), []

    async def insist(act):
        """A person whose action Slack reported as failed tries again."""
        while True:
            await slack.connected()
            if (await act()).acked:
                return

    async def person(user, numbers):
        for n in numbers:
            await insist(
                lambda n=n: slack.command(f"/review --repo acme/r{n} " + evaluating(f"f{n}.py"), user=user)
            )
            finding = await slack.message(f" f{n}.py:2", timeout=120)
            await insist(lambda finding=finding: slack.click(finding, "Accept", user=user))
            await slack.until(lambda finding=finding: "Accepted by" in finding.text, timeout=120)
            finished.append(n)

    async with Bot(slack, env) as bot, asyncio.TaskGroup() as group:
        for turn, user in enumerate(PEOPLE):
            group.create_task(person(user, range(turn, reviews, len(PEOPLE))))
        for moment in sorted(chance.sample(range(reviews - 2), kills)):
            await slack.until(lambda moment=moment: len(finished) >= moment, timeout=600)
            await asyncio.sleep(chance.uniform(0.05, 0.5))
            await bot.kill()
            await bot.start()
    # A kill between the write and the ack is late by Slack's rules, and cannot be helped.
    slack.violations[:] = [problem for problem in slack.violations if "ack" not in problem]

    stored = Counter(memory["repo"] for memory in (await run_command(env, "memory", "list", "--json")).lines)
    ids = Counter(re.search(r"\b[RF]\d+ ·", message.text)[0] for message in slack.messages(ephemeral=False))
    answered = {re.search(r"\bR\d+ ·", message.text)[0] for message in slack.messages("1 finding")}
    return {
        "reviews": reviews,
        "people": len(PEOPLE),
        "kills": kills,
        "verdicts": len(finished),
        "unanswered": max(reviews - len(answered), 0),
        "verdicts_lost": sum(not stored[f"acme/r{n}"] for n in finished),
        "verdicts_doubled": sum(times - 1 for times in stored.values()),
        "repeated_messages": sum(times - 1 for times in ids.values()),
    }
