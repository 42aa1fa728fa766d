"""A memory before it is saved, and the rules that its parts must meet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.checks.types import Check
from bot.diffs.languages import canonical_language
from bot.errors import Refused
from bot.kinds import KINDS, MUTABLE_KINDS, Severity
from bot.memory.globs import plain_globs
from bot.memory.globs import split_globs as split_globs
from bot.memory.records import RULES, MemoryType, Scope, path_spec
from bot.redact import has_secret, redact, redactions

MAX_TEXT = 3000
"""What a Slack form can hold, so that every memory can be edited there."""
_MOST_CUES = 60
_LONGEST_CUE = 80
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    type: MemoryType = "convention"
    scope: Scope = field(default_factory=Scope)
    rationale: str | None = None
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    rule: str | None = None
    check: Check | None = None
    finding: int | None = None
    synthetic: bool = False
    said_by: str | None = None
    until: datetime | None = None
    severity: Severity | None = None
    cues: tuple[str, ...] = ()
    code: str | None = None


def clean_note(text: str | None) -> str | None:
    text = _UNSTORABLE.sub("", text or "").strip()
    if len(text) > MAX_TEXT:
        raise Refused(f"That is {len(text):,} characters and the limit is {MAX_TEXT:,}. Keep to one rule.")
    if has_secret(text) or redactions(text):
        raise Refused(
            "That text holds what looks like a credential, so nothing was stored. Take it out and try again."
        )
    return text or None


def clean_text(text: str) -> str:
    cleaned = clean_note(text)
    if not cleaned or not re.search(r"\w", cleaned):
        raise Refused("A memory needs some text. Write the rule in a sentence.")
    return cleaned


def clean_cues(cues: Iterable[str]) -> tuple[str, ...]:
    """A bad cue is dropped, never refused: nobody typed it."""
    words = (" ".join(_UNSTORABLE.sub("", cue).split()) for cue in cues)
    short = [
        word for word in words if len(word) <= _LONGEST_CUE and word.isprintable() and re.search(r"\w", word)
    ]
    # One scan of them all is enough unless it finds something.
    if redact(joined := "\n".join(short)) != joined:
        short = [word for word in short if redact(word) == word]
    return tuple(dict.fromkeys(short))[:_MOST_CUES]


def clean_repo(repo: str | None) -> str | None:
    name = (clean_note(repo) or "").lower().removesuffix(".git").strip("/")
    if name and not (len(name) <= 200 and re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name)):
        raise Refused("That is not a repository name. Write it as owner/name, such as acme/pay.")
    return name or None


def clean_paths(globs: Iterable[str]) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(glob for listed in globs for glob in plain_globs(clean_note(listed) or "")))
    try:
        usable = not paths or any(pattern.include for pattern in path_spec(paths).patterns)
    except (ValueError, re.error):
        usable = False
    if not usable:
        raise Refused("Those paths can match no file. Write them as in .gitignore, such as src/webhooks/**.")
    return paths


def clean_scope(scope: Scope) -> Scope:
    language = (scope.language or "").strip()
    return Scope(
        clean_repo(scope.repo),
        clean_paths(scope.paths),
        canonical_language(language) if language else None,
        scope.conversation,
    )


def make_check(pattern: str | None, unless: str | None, language: str | None) -> Check | None:
    pattern, unless = clean_note(pattern), clean_note(unless)
    if not pattern:
        if unless:
            raise Refused("The text that excuses a match needs a check pattern. Add one, or leave both out.")
        return None
    if not language:
        raise Refused("A check needs a language. Name one, such as python or typescript.")
    return clean_check(Check(language, pattern, unless))


def clean_check(check: Check) -> Check:
    from bot.checks.taught import validate  # The parsers take a while to load.

    pattern, unless, instead = map(clean_note, (check.pattern, check.unless, check.instead))
    check = replace(
        check,
        language=canonical_language(check.language),
        pattern=pattern or "",
        unless=unless,
        instead=instead,
    )
    validate(check)
    return check


def _mute_kind(draft: Draft) -> str:
    named = [kind for kind in MUTABLE_KINDS if re.search(rf"\b{kind}s?\b", draft.text.lower())]
    kind = draft.kind or (named[0] if len(named) == 1 else None)
    if kind not in MUTABLE_KINDS:
        raise Refused(f"A mute hides one kind of minor finding. Choose from: {', '.join(MUTABLE_KINDS)}.")
    return kind


def clean(draft: Draft) -> Draft:
    kind = _mute_kind(draft) if draft.type == "mute" else draft.kind
    if kind is not None and kind not in KINDS:
        raise Refused(f"That is not a kind of finding. Choose from: {', '.join(KINDS)}.")
    if (draft.check or draft.severity) and draft.type not in RULES:
        what = "a check" if draft.check else "a severity"
        raise Refused(f"Only a convention, an incident or a preference can carry {what}. Change its type.")
    return replace(
        draft,
        text=clean_text(draft.text),
        rationale=clean_note(draft.rationale),
        source=clean_note(draft.source),
        source_url=clean_note(draft.source_url),
        scope=clean_scope(draft.scope),
        kind=kind,
        cues=clean_cues(draft.cues) if draft.cues else (),
        code=redact(_UNSTORABLE.sub("", draft.code))[:MAX_TEXT]
        if draft.code and draft.type == "exception"
        else None,
    )
