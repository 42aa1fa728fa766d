"""Offering a check for a memory, with what it matches in the repository today."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.app import audits
from bot.app.caller import Caller
from bot.checks.by_name.derive import ban_of, bannable
from bot.checks.languages import known_language
from bot.checks.types import Check
from bot.diffs.languages import canonical_language, is_source
from bot.errors import PrecedentError, Refused
from bot.feedback import offences
from bot.memory import check_drafts
from bot.memory.audit import trends
from bot.memory.audit.auditing import Evidence
from bot.memory.audit.marks import Marks
from bot.memory.audit.sources import Codebase
from bot.memory.audit.violations import Violation, scan, violations_of
from bot.memory.check_drafts import CheckDraft
from bot.memory.records import Memory
from bot.memory.words import count

_SAMPLES = 5
_MOST_NAMES = 9


class LanguageUnknown(Refused):
    """A surface can ask for it."""


class BanUnknown(Refused):
    """A surface can ask which of these names the rule bans."""

    def __init__(self, message: str, names: Sequence[str]) -> None:
        super().__init__(message)
        self.names = names


@dataclass(frozen=True, slots=True)
class CheckPreview:
    summary: str
    violations: Sequence[Violation] | None = None
    """None if no repository was read."""
    samples: Sequence[str] = ()
    """The first few, each with its line of code, redacted."""


@dataclass(frozen=True, slots=True)
class CheckOffer:
    draft: CheckDraft
    preview: CheckPreview
    record: str | None
    """How it would have done in stored reviews."""


def check_words(check: Check) -> str:
    places = {"tests": " in tests", "non-tests": " outside tests", "async": " in async functions", None: ""}
    excuse = f" unless it has `{check.unless}`" if check.unless else ""
    instead = f", never `{check.instead}`" if check.instead else ""
    return f"`{check.pattern}`{excuse}{places[check.within]}{instead} ({check.language})"


async def codebase_for(caller: Caller, repo: str | None, local: Codebase | None = None) -> Codebase | str:
    """The clone, else a mirror, else why there is neither."""
    if local:
        return local
    if repo is None:
        return "It names no repository, so I have not tried it on one."
    if not await audits.is_on_a_forge(caller.services, repo):
        return f"I have no copy of {repo}, so I have not tried it there."
    try:
        return await audits.from_mirror(caller.services, caller.viewer, repo)
    except PrecedentError as error:
        return f"I could not try it on {repo}. {error}"


async def offer(
    caller: Caller, memory: Memory, code: Codebase | str, language: str | None = None, ban: str | None = None
) -> CheckOffer:
    """Raises `Refused` when no sound check can be made. Nothing about the memory changes.

    `ban` is the name that a person says the rule bans.
    """
    caller.actor.require_change(memory)
    if memory.type not in ("convention", "incident", "preference"):
        raise Refused("Only a convention, an incident or a preference can carry a check.")
    ledger, model = caller.services.ledger, caller.services.model
    offence = await ledger.read(offences.offence_behind, memory.id, caller.actor)
    told = (
        language
        or memory.scope.language
        or (offence and offence.language)
        or check_drafts.language_for(memory)
    )
    if ban:
        memory, model = replace(memory, text=ban_of(ban)), None
        if not check_drafts.is_plain(replace(memory, check=None, rule=None)):
            raise Refused(
                f"“{ban[:80]}” is not a name to look for. Give one such as `time.sleep` or `moment`."
            )
        told = told or check_drafts.language_for(memory)
    languages = [_readable(told)] if told else await asyncio.to_thread(_languages_in, code, memory)
    drafts = [CheckDraft(check) for check in check_drafts.derived(memory, languages)]
    if not languages and (model or ban or check_drafts.is_plain(memory)):
        raise LanguageUnknown(f"I cannot tell which language {memory.id} is about.")
    if not (drafts or model or ban) and (names := bannable(memory.text)[:_MOST_NAMES]):
        raise BanUnknown(f"I cannot tell from its words whether {memory.id} bans one of its names.", names)
    if not drafts and model is None:
        raise Refused(
            f"{memory.id} does not plainly ban a named call or import, or require an argument. "
            "Reword it as in “Never call `eval()`”, set GROQ_API_KEY to have a model draft a check, "
            "or write the pattern yourself."
        )
    if not drafts and model:
        drafts = [await check_drafts.draft_with(model, memory, languages[0], offence)]
    previews = await preview(caller, memory, [each.check for each in drafts], code)
    # Among a repository's languages, the rule is about the one that has the name, or else the commonest.
    draft, shown = max(zip(drafts, previews, strict=True), key=lambda pair: len(pair[1].violations or ()))
    diffs = await ledger.read(offences.diffs_in_scope, memory, caller.viewer)
    fired = await asyncio.to_thread(offences.firings, draft.check, memory, diffs)
    record = f"It would have fired {count(fired, 'time')} in {count(len(diffs), 'stored review')}."
    return CheckOffer(draft, shown, record if diffs else None)


def _readable(language: str) -> str:
    if known_language(canonical_language(language)) is None:
        raise Refused(f"Checks cannot read {language}. Reviews by the model still use the rule.")
    return canonical_language(language)


def _languages_in(code: Codebase | str, memory: Memory) -> list[str]:
    """The commonest first."""
    files = code.languages.items() if isinstance(code, Codebase) else ()
    counted = Counter(language for path, language in files if memory.scope.covers_file(path, language))
    return [
        language for language, _ in counted.most_common() if is_source(language) and known_language(language)
    ]


async def preview(
    caller: Caller, memory: Memory, checks: Sequence[Check], code: Codebase | str
) -> list[CheckPreview]:
    """What each check matches today. The count is stored as the start of that check's trend."""
    if isinstance(code, str):
        return [CheckPreview(code) for _ in checks]
    ledger, stored = caller.services.ledger, (await caller.services.catalog.memories()).values()
    exceptions = [
        m for m in stored if m.guides and m.type == "exception" and m.scope.repo in (None, code.repo)
    ]
    marks = await ledger.read(Marks.load)
    wanted = {marks.of_check(check, memory.scope): (check, memory.scope) for check in checks}
    found, previews = await asyncio.to_thread(scan, code, wanted, {}, ()), []
    for key, (check, _) in wanted.items():
        violations = violations_of(memory, found.hits[key], code, exceptions)
        if not found.covered[key]:
            previews.append(CheckPreview(f"{code.name} has no {check.language} file in its scope.", []))
            continue
        if check != memory.check:
            await ledger.write(trends.save_baseline, code, Evidence(memory, key, violations), caller.now)
        previews.append(
            await asyncio.to_thread(_preview, code, violations, found.covered[key], len(found.unread))
        )
    return previews


def _preview(code: Codebase, violations: Sequence[Violation], covered: int, unread: int) -> CheckPreview:
    places, files = count(len(violations), "place"), len({each.path for each in violations})
    found = f"{places} in {files:,} of" if violations else "nothing in"
    summary = f"In {code.name} today it matches {found} {count(covered, 'file')}."
    summary += f" {count(unread, 'file')} could not be read." if unread else ""
    texts = dict(code.tree.read_many(each.path for each in violations[:_SAMPLES]))
    shown, samples = audits.redacted(violations), []
    for real, each in zip(violations[:_SAMPLES], shown, strict=False):
        line = "".join(texts.get(real.path, "").split("\n")[real.line - 1 : real.line])
        samples.append(f"{each.path}:{each.line}: {line.strip()[:120]}")
    return CheckPreview(summary, shown, samples)
