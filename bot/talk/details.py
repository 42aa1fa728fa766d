"""Where, why, until when and how firmly a rule or an objection holds. The model's word is checked on each."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import BaseModel

from bot.caller import Caller
from bot.diffs.paths import TEST_PATHS
from bot.kinds import SEVERITIES
from bot.memory import dates
from bot.memory.exclusions import rescoped, without
from bot.memory.records import GUIDING, Scope
from bot.model.schema import OPTIONAL_TEXT, TEXTS
from bot.review.findings import Finding
from bot.review.verdicts import REASON_WORDS
from bot.talk.intents import Intent
from bot.talk.places import language_named, place_in, usable_paths
from bot.talk.prompts import quoted
from bot.talk.threads import Situation

INSTRUCTIONS = """\
paths, language, repo: only where the words confine it to them, not what they merely name. paths are globs: \
["tests"] for test code, ["**"] for everywhere, the finding's file or folder for "this file" or "this \
folder".
except_paths: globs for the places that a rule leaves out, as in "anywhere except internal/".
type: convention, unless it is an incident (the lesson of something that went wrong), a preference (liked \
better, not required) or an exception (where another rule does not apply).
severity: unsaid, unless the words say how much a breach matters: high if it must block a merge, low for a \
nit.
why: the reason given. until_words: the end date given. severity_words: what gave the severity. Copy these \
three exactly. until: that end date as YYYY-MM-DD.
Use null for a text, and [] for a list, that is not given."""
SCHEMA = {
    "paths": TEXTS,
    "except_paths": TEXTS,
    "type": {"type": "string", "enum": list(GUIDING)},
    "severity": {"type": "string", "enum": ["unsaid", *SEVERITIES]},
    **dict.fromkeys(("language", "repo", "why", "until_words", "until", "severity_words"), OPTIONAL_TEXT),
}
_REASON = re.compile(
    r"\b(?:because(?: of)?|so that|weil|parce que|porque|omdat|perché)\s+(\S.{3,})", re.I | re.S
)


class Details(BaseModel):
    """As the model gave them. With none, the words' shape alone decides."""

    paths: list[str] | None = None
    except_paths: list[str] | None = None
    type: str | None = None
    severity: str | None = None
    language: str | None = None
    repo: str | None = None
    why: str | None = None
    until_words: str | None = None
    until: str | None = None
    severity_words: str | None = None
    reason: str | None = None


def with_details(
    caller: Caller, intent: Intent, situation: Situation, details: Details | None, evidence: str = ""
) -> Intent:
    """`evidence` is what people said, where that is more than the intent's own text."""
    details, text, said = details or Details(), intent.text, evidence or intent.text
    finding = situation.find(intent.findings[0]) if len(intent.findings) == 1 else None
    place = place_in(text, situation) if details.paths is None else _place(details, said, situation, finding)
    intent = intent.model_copy()
    if {"rule", "reject"} & set(intent.actions):
        intent.until = dates.end_date(text, caller.now) or _end_date(details, said, caller.now)
    if "reject" in intent.actions:
        is_everywhere = place.repo or place.language or details.paths == ["**"]
        intent.paths = place.paths or _own_file(text, finding) or (() if is_everywhere else None)
        intent.reach = "code"
        named = [key for key, words in REASON_WORDS.items() if words in text.lower().replace("-", " ")]
        intent.reason = next(iter(named or [key for key in REASON_WORDS if key == details.reason]), "other")
    if "rule" in intent.actions:
        caller.actor.require_repo(place.repo)
        repo = place.repo or situation.repo
        exempt = [path for glob in (details.except_paths or ())[:8] for path in _mentioned(glob, said, None)]
        scope = Scope(repo, place.paths, place.language, caller.viewer.conversation)
        intent.scopes = [without(scope, exempt) if exempt else rescoped(scope, text)]
        because = _REASON.search(text)
        intent.rationale = quoted(details.why, said) or (because[1].strip() if because else None)
        intent.type = next((known for known in GUIDING if known == details.type), "convention")
        if quoted(details.severity_words, said):
            intent.severity = next((known for known in SEVERITIES if known == details.severity), None)
    return intent


def amended(caller: Caller, text: str, situation: Situation, details: Details | None) -> Intent | None:
    """The waiting offer again, with the place, the end date or the severity that the message gives it."""
    if not (situation.pending and (was := situation.pending.intent).action in ("rule", "reject")):
        return None
    asked = Intent(action="rule", others=["reject"], text=text, findings=was.findings)
    said = with_details(caller, asked, situation, details)
    old, new = was.draft().scope, said.draft().scope
    repo = old.repo if new.repo == situation.repo else new.repo
    scope = Scope(repo, new.paths or old.paths, new.language or old.language, old.conversation)
    changes = {
        "scopes": [scope] if was.scopes else [],
        "paths": was.paths if said.paths is None or was.action == "rule" else said.paths,
        "until": said.until or was.until,
        "severity": said.severity or was.severity,
    }
    intent = was.model_copy(update=changes)
    return (
        None
        if intent == was
        else intent.model_copy(update={"explicit": False, "offer": situation.pending.id})
    )


def _place(details: Details, said: str, situation: Situation, finding: Finding | None) -> Scope:
    """What the model gave, as far as it was mentioned."""
    words = re.findall(r"[\w+#]+(?:[./-][\w+#]+)*", said.lower())
    repo = (details.repo or "").lower()
    is_known = repo in situation.repos and repo.rpartition("/")[2] in words
    is_named = repo in words and re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+", repo)
    language = language_named(details.language or "")
    spoken = {language_named(part) for word in words for part in word.split("-")}
    paths = [path for glob in (details.paths or ())[:8] for path in _mentioned(glob, said, finding)]
    return Scope(
        repo if is_known or is_named else None,
        tuple(dict.fromkeys(paths)),
        language if language in spoken else None,
    )


def _mentioned(glob: str, said: str, finding: Finding | None) -> tuple[str, ...]:
    parts = re.findall(r"[\w-]+", glob.lower())
    if parts in (["tests"], ["test"]) and f"{parts[0]}/" not in said.lower():
        return TEST_PATHS if re.search(r"test|spec|prueba|тест|テスト|测试", said, re.IGNORECASE) else ()
    path = (finding and finding.path) or ""
    is_findings = bool(path) and (glob == path or path.startswith(glob.rstrip("*").rstrip("/") + "/"))
    is_said = set(parts) <= set(re.findall(r"[\w-]+", said.lower()))
    return usable_paths(glob) if parts and (is_said or is_findings) else ()


def _own_file(text: str, finding: Finding | None) -> tuple[str, ...]:
    is_said = re.search(r"\b(?:this|that) file\b", text, re.IGNORECASE)
    return usable_paths(finding.path) if is_said and finding and finding.path else ()


def _end_date(details: Details, said: str, now: datetime) -> datetime | None:
    with suppress(ValueError):
        moment = dates.end_of_day(datetime.strptime(details.until or "", "%Y-%m-%d").replace(tzinfo=UTC))
        return moment if quoted(details.until_words, said) and dates.is_plausible(moment, now) else None
    return None
