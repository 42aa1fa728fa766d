"""Offering a check for a memory, with what it matches in the repository today."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.checks.by_name.derive import ban_of, bannable
from bot.checks.languages import known_language
from bot.checks.taught import taught_matches
from bot.checks.types import Check
from bot.diffs.languages import canonical_language, family, is_source
from bot.diffs.stored import load_diff
from bot.errors import PrecedentError, Refused
from bot.memory import check_drafts, exclusions
from bot.memory.actors import Actor
from bot.memory.check_drafts import CheckDraft, Offence
from bot.memory.editing import visible_row
from bot.memory.records import Memory, Viewer
from bot.memory.words import count
from bot.review.findings import FileView, Finding
from bot.review.records import has_diff, stored_diff, to_finding, visible_finding
from bot.store.tables import DiffRow, ReviewRow
from bot.upkeep.audit import audits, trends
from bot.upkeep.audit.hashing import Hasher
from bot.upkeep.audit.scanning import Evidence, Violation, scan, violations_of
from bot.upkeep.audit.sources import Codebase

_RECENT_REVIEWS = 200
_CONTEXT_LINES = 6
_SAMPLES = 5
_MOST_NAMES = 9


def offence_behind(db: Session, memory_id: str, actor: Actor) -> Offence | None:
    """None unless it was learned from a finding that this person may see, and whose code is still stored."""
    number = visible_row(db, memory_id, actor).finding_id
    try:
        row = visible_finding(db, str(number), actor.viewer) if number else None
    except Refused:
        return None
    if row is None or not has_diff(db, row.review_id):
        return None
    finding, diff = to_finding(row), load_diff(stored_diff(db, row.review_id).content)
    for view in (FileView(file) for file in diff.files if file.path == finding.path):
        for at, line in enumerate(view.lines):
            if line.mark == "+" and line.number == finding.line and finding.place in view.places(at):
                return _offence(finding, view, at)
    return None


def _offence(finding: Finding, view: FileView, at: int) -> Offence:
    def is_matched_by(check: Check) -> bool:
        return any(at in match.rows for _, match in taught_matches(view.file, {"": check}))

    nearby = view.lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]
    code = "\n".join(line.text[:200] for line in nearby if line.mark != "-")
    return Offence(finding.quote, code, finding.suggestion, finding.language, is_matched_by)


def diffs_in_scope(db: Session, memory: Memory, viewer: Viewer) -> list[str]:
    query = select(DiffRow.content, ReviewRow.repo, ReviewRow.conversation).where(
        DiffRow.review_id == ReviewRow.id
    )
    if memory.scope.repo:
        query = query.where(ReviewRow.repo == memory.scope.repo)
    rows = db.exec(query.order_by(col(ReviewRow.id).desc()).limit(_RECENT_REVIEWS))
    return [
        content for content, *place in rows if viewer.reaches(*place) and memory.scope.covers_review(*place)
    ]


def firings(check: Check, memory: Memory, diffs: Sequence[str]) -> int:
    files = (file for content in diffs for file in load_diff(content).files if not file.skipped)
    covered = (file for file in files if memory.scope.covers_file(file.path, file.language))
    return sum(len(taught_matches(file, {memory.id: check})) for file in covered)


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
    exempt: tuple[str, ...] = ()
    """Globs that the rule's own words leave out. Confirming the check takes them out of its scope."""
    caveat: str | None = None
    """What becomes of the exception in the rule's words."""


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
    offence = await ledger.read(offence_behind, memory.id, caller.actor)
    given = language or memory.scope.language or (offence and offence.language)
    told = given or check_drafts.language_for(memory)
    stated = memory
    if ban:
        memory, model = replace(memory, text=ban_of(ban)), None
        if not check_drafts.is_plain(replace(memory, check=None, rule=None)):
            raise Refused(
                f"“{ban[:80]}” is not a name to look for. Give one such as `time.sleep` or `moment`."
            )
        told = told or check_drafts.language_for(memory)
    languages = await asyncio.to_thread(_languages_in, code, memory)
    if told and not given and told not in memory.text.lower():
        # `console.log` is TypeScript's too, and a pattern reads only one of the two.
        told = next((each for each in languages if family(each) == family(told)), told)
    languages = [_readable(told)] if told else languages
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
    paths = code.languages if isinstance(code, Codebase) else ()
    exempt, caveat = await exclusions.for_check(caller.services.model, stated, drafts[0].check, paths)
    memory = replace(memory, scope=exclusions.without(memory.scope, exempt))
    previews = await preview(caller, memory, [each.check for each in drafts], code)
    # Among a repository's languages, the rule is about the one that has the name, or else the commonest.
    draft, shown = max(zip(drafts, previews, strict=True), key=lambda pair: len(pair[1].violations or ()))
    diffs = await ledger.read(diffs_in_scope, memory, caller.viewer)
    fired = await asyncio.to_thread(firings, draft.check, memory, diffs)
    record = f"It would have fired {count(fired, 'time')} in {count(len(diffs), 'stored review')}."
    return CheckOffer(draft, shown, record if diffs else None, exempt, caveat)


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
    hasher = await ledger.read(Hasher.load)
    wanted = {hasher.of_check(check, memory.scope): (check, memory.scope) for check in checks}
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
