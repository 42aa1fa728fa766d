"""An offer in Markdown. With no buttons, it proposes the likeliest reading and says how to pick another."""

from bot.talk.context import Situation
from bot.talk.intents import ON_FINDINGS, Intent
from bot.talk.wording import note_place, rule_details
from bot.watch.wording import citation, line

CONFIRM = "Reply `yes` to confirm, or `no`."


def offer_text(intent: Intent, situation: Situation) -> str:
    doubt = "I can only guess what you meant. " if intent.others else ""
    return f"{doubt}{_question(intent, situation)}\n\n{CONFIRM}{_alternatives(intent)}"


def _question(intent: Intent, situation: Situation) -> str:
    words = f"\n\n> {line(intent.text, 2000)}"
    if intent.action == "rule":
        return f"Shall I remember this? ({line(rule_details(intent))}){words}"
    if intent.action not in ON_FINDINGS:
        memory, verb = situation.memories[intent.memories[0]], intent.action
        after = {"change": f"\n\nIt would read:{words}", "forget": "\n\nThat cannot be undone."}
        return f"Shall I {verb} {memory.id}?\n\n{citation(memory)}{after.get(verb, '')}"
    finding = situation.find(intent.findings[0])
    question = f"Shall I {intent.action} {intent.findings[0]}" + (
        f" at {line(finding.where)}" if finding else ""
    )
    if intent.action == "reject" and intent.text and finding:
        return f"{question}, and remember this for {line(note_place(intent, [finding]))}?{words}"
    return f"{question}?"


def _alternatives(intent: Intent) -> str:
    finding = "".join(intent.findings)
    ways = {
        "accept": f"`accept {finding}` if you agree with it",
        "reject": f"`reject {finding}` and why, if you object to that finding",
        "again": "`review` to have me look again",
        "rule": "`remember` to keep your words as a rule",
        "change": f"`change {''.join(intent.memories)} to` and its new words",
    }
    others = [ways[action] for action in intent.others if action in ways]
    return f" Or mention me with {', or '.join(others)}." if others else ""
