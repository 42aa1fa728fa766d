"""Working out what a message means. With a model, it reads and code verifies; without, structure decides."""

import asyncio
import re
from dataclasses import replace

from bot.caller import Caller
from bot.errors import Refused
from bot.kinds import Reason
from bot.memory import dates
from bot.memory.actors import name_of
from bot.memory.drafts import MAX_TEXT
from bot.memory.records import GUIDING, Scope
from bot.memory.rows import missing
from bot.redact import redact
from bot.review import feedback
from bot.review.verdicts import REASON_WORDS
from bot.talk import grammar, model_reading, referents
from bot.talk.context import Situation
from bot.talk.intents import ON_FINDINGS, Action, Intent
from bot.talk.model_reading import ModelReading, quoted
from bot.talk.places import places_in, rule_scopes, usable_paths
from bot.talk.verbs import ids_in, read_verb

_NO_REVIEW = "There is no review in this thread. Ask me that in the thread of one, or send a diff or a link."
_ABOUT_MEMORY = re.compile(
    r"\b(?:we|our|team|rules?|conventions?|memor(?:y|ies)|learn\w*|teach|taught)\b", re.I
)


async def interpret(caller: Caller, text: str, situation: Situation) -> Intent:
    """Writes nothing. Raises if an explicit verb names something that is not there."""
    text = redact(text).strip()[: MAX_TEXT + 1]
    if is_aside(text, situation):
        return Intent(action="chat")
    if intent := _amended_offer(caller, text, situation):
        return intent
    if intent := read_verb(text, situation):
        if intent.action == "help" and not situation.addressed:
            return Intent(action="chat")
        intent = await _with_targets(caller, intent, situation)
        return _with_details(caller, intent, situation, None)
    reading = None
    if model := caller.services.model:
        findings = referents.likely_findings(text, situation)
        memories = await asyncio.to_thread(referents.likely_memories, text, situation, findings)
        shown = list({finding.id: finding for finding in (*findings, *situation.findings)}.values())
        reading = await model_reading.read(model, text, situation, shown, memories, caller.now)
        intent = _verified(reading, text, situation, [m.id for m in memories]) if reading else None
    if intent is None:
        reading, intent = None, _by_structure(text, situation)
    return _with_details(caller, intent, situation, reading)


async def as_rule(caller: Caller, text: str, situation: Situation) -> Intent:
    """For words that a person has pointed at and called a rule."""
    text, model = redact(text).strip()[: MAX_TEXT + 1], caller.services.model
    reading = await model_reading.read(model, text, situation, [], [], caller.now) if model else None
    return _with_details(caller, Intent(action="rule", text=text), situation, reading)


def is_aside(text: str, situation: Situation) -> bool:
    """Whether it names another person and not the bot. No model is shown such a message."""
    if situation.addressed:
        return False
    people = [turn.speaker for turn in situation.turns if turn.speaker]
    people += [situation.review.request.requester] if situation.review else []
    names = {first for person in people for first in name_of(person).lower().split()[:1]}
    called = re.match(r"(?:(?:hey|hi|thanks),? )?(\w+)(?:[,:!]|$)", text.lower())
    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    return bool(re.search(r"(?<!\w)@\w", prose) or (called and called[1] in names))


def _amended_offer(caller: Caller, text: str, situation: Situation) -> Intent | None:
    """The waiting offer again, with the place or the end date that the message gives it."""
    if not (situation.pending and grammar.is_place_or_time(text)):
        return None
    intent, place = situation.pending.intent, places_in(text, situation).sure
    until = dates.end_date(text, caller.now)
    if intent.action not in ("rule", "reject") or (place == Scope() and not until):
        return None
    caller.actor.require_repo(place.repo)
    was = intent.draft().scope
    scope = Scope(
        place.repo or was.repo, place.paths or was.paths, place.language or was.language, was.conversation
    )
    changes = {"scopes": [scope], "paths": place.paths or intent.paths, "until": until or intent.until}
    return intent.model_copy(update=changes | {"explicit": False})


async def _with_targets(caller: Caller, intent: Intent, situation: Situation) -> Intent:
    if unknown := [name for name in intent.memories if name not in situation.memories]:
        raise missing(unknown[0])
    if intent.action == "undo" and not intent.about:
        raise Refused("I cannot tell what to undo. Name it, as in `undo F3` or `undo M12`.")
    if intent.action in ON_FINDINGS and intent.findings and situation.review is None:
        for name in intent.findings:
            intent.review = (await feedback.view(caller.services, name, caller.viewer)).review.id
    elif intent.action in (*ON_FINDINGS, "again"):
        if situation.review is None:
            raise Refused(_NO_REVIEW)
        strangers = [name for name in intent.findings if not situation.find(name)]
        if strangers and intent.action != "explain":
            raise Refused(f"{situation.review.id} has no finding {strangers[0]}. Use an id from this thread.")
        if intent.action != "again" and (strangers or not intent.findings):
            intent.findings = [finding.id for finding in referents.likely_findings(intent.text, situation)]
        if intent.action in ("reject", "accept") and not intent.findings:
            raise Refused(f"{situation.review.id} has no open finding to {intent.action}.")
    return intent


def _verified(reading: ModelReading, text: str, situation: Situation, memories: list[str]) -> Intent | None:
    """None if the reading cannot be right."""
    intent = Intent(action=reading.intent, text=text)
    # Where the sentence's shape disagrees, the other reading stays one press away.
    if reading.intent in ("question", "explain") and not grammar.is_question(text):
        intent.others = ["rule"] if reading.intent == "question" else ["reject", "again"]
    if reading.intent in ON_FINDINGS:
        named = [finding.id for finding in referents.named_findings(text, situation)]
        likely = [finding.id for finding in referents.likely_findings(text, situation)]
        # What the person named, or wrote under, outranks the model.
        allowed = likely if named or situation.finding else [finding.id for finding in situation.findings]
        intent.findings = reading.among(allowed) or likely
        return intent if intent.findings else None
    if reading.intent in ("forget", "change"):
        pointed = [memory.id for memory in referents.pointed_memories(text, situation)]
        is_named = bool(set(pointed) & set(ids_in(text, "M")))
        intent.memories = reading.among(pointed if is_named else memories) or pointed
        intent.text = (reading.intent == "change" and quoted(reading.wording, text)) or text
        return intent if intent.memories else None
    if reading.intent == "again":
        return intent if situation.review else None
    # Someone who names the bot is owed an answer, unless it is a word of thanks.
    is_owed = situation.addressed and (grammar.length(text) > 3 or grammar.is_question(text))
    return None if reading.intent == "chat" and is_owed else intent


def _by_structure(text: str, situation: Situation) -> Intent:
    findings = referents.likely_findings(text, situation)
    memories = [memory.id for memory in referents.pointed_memories(text, situation)]
    is_named = bool(referents.named_findings(text, situation) or situation.finding or _reasons_in(text))
    is_related = is_named or grammar.points_back(text)
    is_related |= any(referents.shared_terms(text, finding) for finding in findings)
    is_question = grammar.is_question(text)
    if not (situation.addressed or is_named) and _is_peoples_talk(text, situation, is_related):
        return Intent(action="chat")
    actions: list[Action]
    if not (memories or is_named) and (described := _to_withdraw(text, situation)):
        actions, memories = ["forget", "rule", "question"], described
    elif is_question:
        is_on_finding = is_named or grammar.points_back(text) or not _ABOUT_MEMORY.search(text)
        actions = _question_meanings(text, situation, bool(findings and is_on_finding))
    elif findings and not set(memories) & set(ids_in(text, "M")):
        actions = ["reject", "accept", "again", "explain", "rule", "question"]
    elif memories:
        actions = ["forget", "change", "rule", "question"]
    elif situation.review:
        actions = ["rule", "again", "question"]
    else:
        actions = ["question", "rule"] if grammar.is_search(text) else ["rule"]
    return Intent(
        action=actions[0],
        others=actions[1:],
        text=text,
        findings=[finding.id for finding in findings] if actions[0] in ON_FINDINGS else [],
        memories=memories if "forget" in actions else [],
    )


def _to_withdraw(text: str, situation: Situation) -> list[str]:
    """What "forget the rule about Stripe" could mean. The verb is that of the bot's own button."""
    verb, _, rest = grammar.without_courtesy(text).lower().partition(" ")
    if verb != "forget" or (situation.findings and not _ABOUT_MEMORY.search(rest)):
        return []
    return [memory.id for memory in referents.described_memories(_ABOUT_MEMORY.sub("", rest), situation)]


def _question_meanings(text: str, situation: Situation, is_on_finding: bool) -> list[Action]:
    if not is_on_finding:
        if grammar.is_order(text) and not _ABOUT_MEMORY.search(text):
            return ["rule", "question"]
        return ["question", "rule"] if grammar.may_be_rule(text) else ["question"]
    # "Isn't this fine in tests?" wants a yes, and names a place.
    wants_exception = not grammar.is_open_question(text) and places_in(text, situation).sure.paths
    if wants_exception or grammar.is_order(text.rpartition(", ")[2]):
        return ["reject", "explain", "again", "rule", "question"]
    return ["explain", "reject", "again", "question"]


def _is_peoples_talk(text: str, situation: Situation, is_related: bool) -> bool:
    """With no model to ask, a reply is for the bot only while the bot is the one being talked to."""
    if (situation.turns and situation.turns[-1].aside) or not re.search(r"\w", re.sub(r":\S+:", "", text)):
        return True
    if grammar.is_question(text):
        return not (is_related or _ABOUT_MEMORY.search(text) or re.search(r"\b(?:you|me|why)\b", text, re.I))
    return not (situation.review or is_related or grammar.length(text) > 4)


def _reasons_in(text: str) -> list[Reason]:
    """Those that it gives in the words of the Reject form."""
    return [key for key, words in REASON_WORDS.items() if words in text.lower().replace("-", " ")]


def _own_file(intent: Intent, situation: Situation) -> tuple[str, ...]:
    """The finding's file, if the message says "this file" and one finding is meant."""
    finding = situation.find(intent.findings[0]) if len(intent.findings) == 1 else None
    is_said = re.search(r"\b(?:this|that) file\b", intent.text, re.IGNORECASE)
    return usable_paths(finding.path) if is_said and finding and finding.path else ()


def _with_details(
    caller: Caller, intent: Intent, situation: Situation, reading: ModelReading | None
) -> Intent:
    """Add the scope, the reason and the end date."""
    text, places = intent.text, places_in(intent.text, situation)
    intent.review = intent.review or (situation.review.id if situation.review else None)
    if reading:
        finding = situation.find(intent.findings[0]) if len(intent.findings) == 1 else None
        places = reading.places(text, places, situation, finding)
    if {"reject", "explain"} & set(intent.actions):
        is_everywhere = places.sure.repo or places.sure.language or (reading and reading.paths == ["**"])
        intent.paths = places.sure.paths or _own_file(intent, situation) or (() if is_everywhere else None)
        said = _reasons_in(text)
        intent.reason = next(
            iter(said or [k for k in REASON_WORDS if reading and k == reading.reason]), "other"
        )
    if {"rule", "reject"} & set(intent.actions):
        by_model = reading.end_date(text, caller.now) if reading else None
        intent.until = dates.end_date(text, caller.now) or by_model
    if "rule" in intent.actions:
        scopes = [replace(s, conversation=caller.viewer.conversation) for s in rule_scopes(places, situation)]
        intent.scopes = [scope for scope in scopes if caller.viewer.may_use(scope.repo)]
        caller.actor.require_repo(places.sure.repo)
        intent.rationale = grammar.reason_in(text)
        if reading:
            intent.rationale = quoted(reading.why, text) or intent.rationale
            intent.type = next((known for known in GUIDING if known == reading.type), "convention")
            intent.tidier = reading.tidied(text)
    return intent
