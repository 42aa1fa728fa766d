"""How often the bot speaks out of turn in whole threads, and how often its first action is the right one.

It uses the configured model, or none. With --exchange, requests are written to files instead: put the reply
to X.request.txt in X.answer.json, and run it again. Each line is read after the labelled lines before it, so
one miss does not cause the next. That means that a later request gives away an earlier label: there is a
folder for each position in a thread, and each folder needs its own reader.

The threads are model-labelled, by an instance that had not seen the prompt. Never mend a miss by its words.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.exchange import Exchange
from bot.clock import Clock
from bot.errors import Refused
from bot.memory.records import Memory, Scope
from bot.review.findings import Finding
from bot.review.report import Report, Review, ReviewRequest
from bot.talk import reading
from bot.talk.intents import Intent
from bot.talk.offers import Offer
from bot.talk.threads import Situation, Turn
from tests.harness.office import ADA, REPO, open_office

NOW = datetime(2026, 3, 2, tzinfo=UTC)
OFFERS = ("rule", "reject", "accept", "forget", "change", "amend")
SAME = {"fixed": "again", "show": "question", "disable": "forget"}


class StoppedClock(Clock):
    """A request holds the date, and is named by its text."""

    def now(self):
        return NOW


def opening(thread: dict) -> Situation:
    findings = tuple(
        Finding(
            kind="bug", number=int(f["id"][1:]), lead=int(f["id"][1:]), **{k: f[k] for k in f.keys() - {"id"}}
        )
        for f in thread["findings"]
    )
    request = ReviewRequest(ADA.signature, "pragmatic", REPO)
    review = Review(
        number=1, request=request, label=f"{REPO}#1", title=thread["title"], created_at=NOW, report=Report(),
        findings=findings,
    )  # fmt: skip
    memories = {
        m["id"]: Memory(m["id"], "convention", m["text"], Scope(), "ada", NOW, NOW)
        for m in thread["memories"]
    }
    return Situation(review if thread["title"] else None, repo=REPO, memories=memories)


def after(known: Situation, line: dict, speaker: str) -> Situation:
    """The thread once the bot has done what the label says."""
    turns, action, ids = [*known.turns, Turn(speaker, line["text"])], line.get("action"), line.get("ids", [])
    if action in OFFERS:
        named = {"findings": [i for i in ids if i[0] == "F"], "memories": [i for i in ids if i[0] == "M"]}
        is_amended = action == "amend" and known.pending
        intent = known.pending.intent if is_amended else Intent(action=action, text=line["text"], **named)
        intent.scopes = [Scope(REPO)] if intent.action == "rule" else []
        turns.append(Turn(None, about=intent.about, offer=1))
        return replace(known, turns=turns, pending=Offer(1, intent, speaker))
    if action == "confirm":
        # A new rule has no id here, so any stored one stands for it.
        turns.append(Turn(None, about=known.pending.intent.about or list(known.memories)[:1], effect="wrote"))
    elif action:
        turns.append(Turn(None, about=ids))
    return replace(known, turns=turns, pending=None)


async def first_action(caller, line: dict, known: Situation) -> tuple[str, list[str]]:
    own = known.pending if known.pending and known.pending.person == caller.actor.signature else None
    try:
        intent = await reading.read(
            caller, line["text"], replace(known, addressed=line["mention"], pending=own)
        )
    except Refused:
        return "refusal", []
    is_amendment = intent.offer and intent.action in ("rule", "reject")
    action = "amend" if is_amendment else SAME.get(intent.action, intent.action)
    return action, [*intent.findings, *intent.memories]


def is_right(line: dict, action: str, ids: list[str]) -> bool:
    """An action on a finding or a memory must also be on one that was meant."""
    needs_target = action in ("reject", "accept", "forget", "change", "missed") and line.get("ids")
    return action == line.get("action", "chat") and (
        not needs_target or bool(set(ids[:1]) & set(line["ids"]))
    )


async def measure(options: argparse.Namespace, stack: AsyncExitStack) -> None:
    env = {"PRECEDENT_HOME": stack.enter_context(tempfile.TemporaryDirectory()), "PRECEDENT_DATABASE_URL": ""}
    exchange = options.exchange and Exchange(options.exchange, {"to": "others", "intent": "chat"})
    env |= await exchange.settings(stack) if exchange else {}
    office = await stack.enter_async_context(open_office(env, StoppedClock() if exchange else Clock()))
    right, total, misses = Counter(), Counter(), []
    for thread in map(json.loads, options.threads.read_text().splitlines()):
        known = opening(thread)
        for position, line in enumerate(thread["lines"], 1):
            if exchange:
                exchange.folder = options.exchange / f"line-{position}"
                exchange.folder.mkdir(exist_ok=True)
            speaker = f"{line['by']} <{line['by']}>"
            action, ids = await first_action(office.caller(replace(ADA, signature=speaker)), line, known)
            kind = "people" if line["for"] == "people" else "mention" if line["mention"] else "no mention"
            total[kind] += 1
            right[kind] += is_right(line, action, ids)
            if not is_right(line, action, ids):
                misses.append(f"  {line['text'][:90]!r}: {action} {ids}, not {line.get('action', 'silence')}")
            known = after(known, line, speaker)
    if exchange:
        exchange.folder = options.exchange
        exchange.stop_if_waiting()
    print(*misses, sep="\n")
    replies, people = total["people"] - right.pop("people"), total.pop("people")
    print(f"between people: {replies} of {people} got a reply ({replies / people:.1%})")
    print(f"for the bot: {right.total()} of {total.total()} right ({right.total() / total.total():.1%})")
    for kind, number in total.items():
        print(f"  {kind}: {right[kind]} of {number}")


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--threads", type=Path, default=Path(__file__).with_name("threads.jsonl"))
    parser.add_argument("--exchange", type=Path, metavar="FOLDER")
    async with AsyncExitStack() as stack:
        await measure(parser.parse_args(), stack)


if __name__ == "__main__":
    asyncio.run(main())
