"""Why a review did not flag a rule, from the review's own record, and what would mend it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.caller import Caller
from bot.diffs.languages import language_of
from bot.diffs.stored import load_diff
from bot.diffs.types import FileDiff
from bot.errors import Refused, Unavailable
from bot.memory import cues, memories
from bot.memory.globs import escape_glob
from bot.memory.records import Memory, Scope
from bot.memory.words import count, day, first_few, scope_words
from bot.review import records, reviews
from bot.review.breaches import find_breaches
from bot.review.coverage import rule_coverage
from bot.review.findings import WAIVER, Finding, worst_first
from bot.review.report import Review
from bot.upkeep import tending
from bot.upkeep.audit.scanning import check_of
from bot.upkeep.reading import budget_of, rule_named

Outcome = Literal["out_of_scope", "not_checked", "not_flagged", "flagged", "hidden"]
Action = Literal["widen", "enable", "lift", "check"]

_MOST_LIFTS = 3
_FEW_FOLDERS, _MOST_FOLDERS = 2, 8


@dataclass(frozen=True, slots=True)
class Remedy:
    action: Action
    memory: Memory
    """What it acts on: the rule, or the exception or mute to lift."""
    scope: Scope | None = None
    """What `widen` would give the rule."""

    @property
    def label(self) -> str:
        return "Check it now" if self.action == "check" else f"{self.action.capitalize()} {self.memory.id}"

    @property
    def words(self) -> str:
        """All that a person needs to decide on it."""
        memory, wider = self.memory, replace(self.memory, scope=self.scope or self.memory.scope)
        return {
            "widen": f"Widening makes {memory.id} apply to {scope_words(wider)}.",
            "enable": f"Enabling {memory.id} puts it back in force.",
            "lift": f"Lifting disables {memory.id} ({scope_words(memory)}): {memory.text}",
            "check": f"Checking reads this change against {memory.id} alone.",
        }[self.action]


@dataclass(frozen=True, slots=True)
class Explanation:
    review: Review
    rule: Memory
    outcome: Outcome
    detail: str
    """Plain sentences, which name memories by id and quote none."""
    remedies: Sequence[Remedy] = ()

    @property
    def words(self) -> str:
        return f"{self.outcome.replace('_', ' ').capitalize()}: {self.detail}"


@dataclass(frozen=True, slots=True)
class Recheck:
    rule: Memory
    findings: Sequence[Finding]
    """They are not stored, so they have no ids."""
    words: str


async def explain(caller: Caller, review_id: str, memory_id: str) -> Explanation:
    review, rule = await reviews.get(caller, review_id), await rule_named(caller, memory_id)
    known, citing = await caller.memories(), [f for f in review.findings if rule.id in f.memory_ids]
    shown, hidden = [f for f in citing if f.state == "open"], [f for f in citing if f.state != "open"]
    hiders = [known[key] for f in hidden if (key := f.muted_by or "") in known and known[key].in_force]
    lifts = [Remedy("lift", memory) for memory in dict.fromkeys(hiders)][:_MOST_LIFTS]
    if citing:
        places = first_few([f"{finding.id} at {finding.where}" for finding in shown])
        sentences = [f"{review.id} did flag {rule.id}: {places}."] * bool(shown) + _hidden_words(
            hidden, known
        )
        return Explanation(review, rule, "flagged" if shown else "hidden", " ".join(sentences), lifts)

    coverage, outside = rule_coverage(review, rule), _outside(review, rule)
    mends = [Remedy("enable", rule)] * (rule.disabled and not rule.ended)
    if (wider := _widened(review, rule, outside)) != rule.scope:
        mends.append(Remedy("widen", rule, wider))
    can_check = bool(caller.services.model or check_of(rule))
    check = [Remedy("check", rule)] * (
        can_check and await caller.services.ledger.read(records.has_diff, review.number)
    )
    # A rule that misses the review even now was not missed for being new, or for want of a record.
    obstacle = _obstacle(review, rule, outside)
    if coverage.reason == "out_of_scope" or (
        obstacle and coverage.reason in ("taught_later", "not_recorded")
    ):
        detail = obstacle or f"{rule.id} did not apply to {review.id} at the time. It has been changed since."
        return Explanation(review, rule, "out_of_scope", detail, [*mends, *check])
    sentences = [coverage.detail]
    if coverage.reason is None:
        sentences.append("No breach was found.")
        # The model is given a rule's exceptions, and keeps silent about what they excuse.
        given = [known[key] for key in review.report.recalled if key in known and known[key].overrides(rule)]
        sentences += [f"The model was also given {m.id}, an exception to it." for m in given if review.model]
        lifts = [Remedy("lift", m) for m in given if review.model and m.in_force][:_MOST_LIFTS]
        if review.report.dropped:
            sentences.append(f"{count(review.report.dropped, 'model finding')} failed the evidence check.")
    if outside:
        sentences.append(f"Its scope leaves out {first_few(outside)}.")
    if len(wider.paths) > len(rule.scope.paths) + _FEW_FOLDERS:
        # It did apply, and a large change always has files that a rule was never meant for.
        mends = [each for each in mends if each.action != "widen"]
    outcome: Outcome = "not_checked" if coverage.reason else "not_flagged"
    return Explanation(review, rule, outcome, " ".join(sentences), [*check, *lifts, *mends])


def _hidden_words(findings: Sequence[Finding], known: Mapping[str, Memory]) -> list[str]:
    def cause(finding: Finding) -> str:
        if finding.state == "dismissed":
            return f"{finding.dismissed_by} had rejected it"
        if finding.muted_by == WAIVER:
            return f"its author waived it ({finding.waiver})"
        if hider := known.get(finding.muted_by or ""):
            return f"the {hider.type} {hider.id} covers it" + " (no longer in force)" * (not hider.in_force)
        return "a memory that is gone covered it" if finding.muted_by else "the model doubted it"

    by_cause: dict[str, list[str]] = {}
    for finding in findings:
        by_cause.setdefault(cause(finding), []).append(f"{finding.id} at {finding.where}")
    return [f"A breach was found, but {why}: {first_few(at)}." for why, at in by_cause.items()]


def _outside(review: Review, rule: Memory) -> list[str]:
    """The review's files that the rule's paths or language leave out."""
    paths = (file.path for file in review.report.files if file.path and (file.read_by or file.unread))
    return [path for path in paths if not rule.scope.covers_file(path, language_of(path))]


def _obstacle(review: Review, rule: Memory, outside: Sequence[str]) -> str | None:
    """Why the rule, as it is now, applies nowhere in the review."""
    request, scope = review.request, rule.scope
    if rule.disabled or (rule.until and rule.ended):
        return (
            f"{rule.id} ended on {day(rule.until)}."
            if rule.until and rule.ended
            else f"{rule.id} is disabled."
        )
    if not scope.visible_in(request.conversation):
        return f"{rule.id} is private to a conversation, and {review.id} was not asked for there."
    if scope.repo not in (None, request.repo):
        return f"{rule.id} is for {scope.repo}, and {review.id} was of {request.repo or 'no repository'}."
    files = [file for file in review.report.files if file.path in outside or file.read_by or file.unread]
    if (scope.paths or scope.language) and all(file.path in (None, *outside) for file in files):
        changed = first_few(outside) or "no file with a name"
        return f"{rule.id} is for {scope_words(rule)}, and {review.id} changed {changed}."
    return None


def _widened(review: Review, rule: Memory, outside: Sequence[str]) -> Scope:
    """The least scope that also covers the review: its folders, and if need be any repository or language."""
    scope = rule.scope
    if review.request.repo and scope.repo not in (None, review.request.repo):
        scope = replace(scope, repo=None)
    if rule.check:
        outside = [path for path in outside if language_of(path) == rule.check.language]
    elif not any(scope.language == language_of(path) for path in outside) and outside:
        scope = replace(scope, language=None)
    lacking = [
        path
        for path in outside
        if scope.language in (None, language_of(path)) and not scope.covers_file(path, scope.language)
    ]
    folders = {path.rpartition("/")[0] or path for path in lacking}
    folders -= {inner for inner in folders for outer in folders if inner.startswith(f"{outer}/")}
    folders = folders if len(folders) <= _MOST_FOLDERS else {path.partition("/")[0] for path in lacking}
    globs = (
        f"/{escape_glob(name)}" if name in lacking else f"{escape_glob(name)}/**" for name in sorted(folders)
    )
    return replace(scope, paths=(*scope.paths, *globs))


async def mend(caller: Caller, remedy: Remedy) -> str:
    """Make a remedy other than `check`, and say what was done."""
    memory = remedy.memory
    if remedy.scope:
        await memories.rescope(caller, memory.id, remedy.scope)
        return f"{memory.id} now applies to {scope_words(await rule_named(caller, memory.id))}."
    await tending.act(caller, "enable" if remedy.action == "enable" else "disable", memory.id)
    return f"{memory.id} is now {'enabled' if remedy.action == 'enable' else 'disabled'}."


async def check_now(caller: Caller, review_id: str, memory_id: str) -> Recheck:
    """Read a review's change against one rule. Code that breaks it adds to the rule's cues."""
    caller.actor.require("review")
    services, review = caller.services, await reviews.get(caller, review_id)
    rule, request = await rule_named(caller, memory_id), review.request
    if not (services.model or check_of(rule)):
        raise Refused(f"{rule.id} has no check, so only a model can read for it. Set GROQ_API_KEY.")
    stored = await services.ledger.read(records.stored_diff, review.number)
    diff = await asyncio.to_thread(load_diff, stored.content)
    # The person thinks that it applies, perhaps to a file that its scope leaves out.
    anywhere = replace(rule, scope=Scope(), disabled=False, ended=False)
    found = await find_breaches(
        services, diff.files, [anywhere], use="review", repo=request.repo,
        tokens=await budget_of(services) if services.model else 0, conversation=request.conversation,
        title=review.title, description=stored.description, commit_messages=diff.messages,
    )  # fmt: skip
    findings, unread = sorted(found.findings, key=worst_first), [path or "the code" for path in found.unread]
    why = next(iter(found.unread.values()), "").rstrip(".")
    if unread and not (findings or found.tokens):
        raise Unavailable(f"{review.id} could not be read against {rule.id} ({why}). Try again later.")
    words = f"I checked {review.id} against {rule.id} alone, and found "
    words += count(len(findings), "breach", "breaches") if findings else "no breach"
    words += f" in what I could read. Not fully read: {first_few(unread)} ({why})." if unread else "."
    covered = (not each.path or rule.scope.covers_file(each.path, each.language) for each in findings)
    is_inside = any(covered) and rule.scope.repo in (None, request.repo)
    if findings and not is_inside:
        words += " That code is outside its scope, so reviews will pass it until the scope is widened."
    if code := "\n".join(_around(finding, diff.files) for finding in findings if finding.origin == "model"):
        await cues.add_from_code(
            caller, rule.id, code, Scope(request.repo, conversation=request.conversation)
        )
        if is_inside and (await rule_named(caller, rule.id)).cues != rule.cues:
            words += f" From now on, code like it brings {rule.id} to a review."
    return Recheck(rule, findings, words)


def _around(finding: Finding, files: Sequence[FileDiff]) -> str:
    """Its line and the two beside it, since one line can be as bare as `return x`."""
    lines = (line for file in files if file.path == finding.path for line in file.lines())
    near = (
        line.text for line in lines if line.number and finding.line and abs(line.number - finding.line) == 1
    )
    return "\n".join([finding.quote, *near])
