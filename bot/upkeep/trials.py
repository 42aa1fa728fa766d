"""Trying one rule on a repository's latest changes. Nothing is posted, and only the cost is stored."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

from bot.caller import Caller
from bot.checks.taught import applies_to
from bot.diffs.read import read_diff
from bot.diffs.types import FileDiff, Hunk
from bot.errors import Refused
from bot.memory.drafts import Draft, clean
from bot.memory.records import Memory
from bot.memory.search.ranking import rank_hunks
from bot.memory.words import count, first_few
from bot.redact import redact
from bot.repos.clone import Clone
from bot.repos.new_side import new_texts
from bot.repos.tree import Tree
from bot.review.breaches import find_breaches
from bot.review.findings import Finding, worst_first
from bot.review.repositories import default_tree
from bot.upkeep.audit.scanning import check_of
from bot.upkeep.audit.sources import Codebase
from bot.upkeep.reading import PER_REQUEST, Passage, Progress, Reader, breakable, budget_of, cut_up, tokens_in

USUAL, MOST = 20, 200
"""How many past changes a rule is tried on."""

_HUNK_LINES = 80
_MOST_FOR_A_CHANGE = 5000
_PLANNED_SHARE, _LAST_REPLY = 0.85, 1000
"""The rest of the budget is room for replies, which may run long."""
_IN_PART = "\nYou see only the likeliest hunks of this change. What they lack may be in the others."


@dataclass(slots=True)
class PastChange:
    sha: str
    subject: str
    is_merge: bool
    files: Sequence[FileDiff] = ()
    messages: Sequence[str] = ()
    tree: Tree | None = None
    findings: Sequence[Finding] = ()
    unread: str | None = None
    """Why none of it, or not all that was chosen of it, could be read."""
    in_part: bool = False
    """Whether only its likeliest hunks were read."""

    def under(self, rule: Memory) -> list[FileDiff]:
        readable = (file for file in self.files if file.hunks and not file.skipped)
        covered = (file for file in readable if rule.scope.covers_file(file.path, file.language))
        return [file for file in covered if not rule.check or applies_to(rule.check, file.language)]


@dataclass(frozen=True, slots=True)
class Trial:
    rule: Memory
    name: str
    """The repository's."""
    changes: Sequence[PastChange] = field(repr=False)
    """The newest first."""
    reader: Reader | None
    """None if its check did the work."""

    @property
    def flagged(self) -> list[PastChange]:
        return [change for change in self.changes if change.findings]

    @property
    def unread(self) -> list[PastChange]:
        return [change for change in self.changes if change.unread and not change.findings]

    @property
    def is_noisy(self) -> bool:
        return len(self.flagged) > max((len(self.changes) - len(self.unread)) / 2, 1)

    @property
    def summary(self) -> str:
        who, last = self.rule.id if self.rule.number else "It", count(len(self.changes), "change")
        if len(self.unread) == len(self.changes):
            return f"{who} was tried on none of the last {last} in {self.name}."
        words = f"{who} would have flagged {len(self.flagged) or 'none'} of the last {last} in {self.name}"
        return words + (f", but {len(self.unread)} could not be read." if self.unread else ".")

    @property
    def notes(self) -> list[str]:
        """How far the summary can be trusted."""
        touching = sum(bool(change.under(self.rule)) for change in self.changes)
        notes = [f"{touching or 'None'} of them touched a file in its scope."] * (
            touching < len(self.changes)
        )
        if self.reader and touching:
            notes.append(f"The model used {self.reader.spent:,} of {self.reader.budget:,} tokens.")
        elif touching:
            notes.append("Its check did the work, at no cost.")
        if in_part := sum(change.in_part and not change.unread for change in self.changes):
            notes.append(f"In {count(in_part, 'change')}, only the likeliest hunks were read.")
        reasons = defaultdict(list)
        for change in (change for change in self.changes if change.unread):
            reasons[change.unread].append(change.sha[:7])
        return notes + [f"Not read in full: {first_few(shas)} ({why})." for why, shas in reasons.items()]

    @property
    def warning(self) -> str | None:
        if not self.is_noisy:
            return None
        paths = (finding.path for change in self.flagged for finding in change.findings if finding.path)
        tops = Counter("".join(path.partition("/")[:2]) for path in paths).most_common(4)
        where = f" Its findings: {', '.join(f'{times} in {top}' for top, times in tops)}." if tops else ""
        return f"It fires on most changes, so it may be wider than you meant.{where}"


def unsaved(caller: Caller, draft: Draft) -> Memory:
    """A rule that is only on offer, under an id that no stored memory has."""
    draft, names = (
        clean(draft),
        {each.name for each in fields(Draft)} & {each.name for each in fields(Memory)},
    )
    parts = {name: getattr(draft, name) for name in names}
    return Memory(
        id="M0", author=caller.actor.signature, created_at=caller.now, confirmed_at=caller.now, **parts
    )


def require_triable(caller: Caller, rule: Memory, repo: str | None) -> None:
    """For a surface to call before it fetches anything."""
    caller.actor.require("review")
    caller.actor.require_repo(repo)
    if breakable(rule).scope.repo not in (None, repo):
        raise Refused(f"That rule is for {rule.scope.repo}. Try it there, or widen its scope first.")
    if not (check_of(rule) or caller.services.model):
        raise Refused(
            "That rule has no check, so only a model can try it. Set GROQ_API_KEY, or give it a check."
        )


async def try_rule(
    caller: Caller, rule: Memory, code: Codebase | str, last: int = USUAL, tokens: int | None = None,
    progress: Progress | None = None,
) -> Trial:  # fmt: skip
    """`code` is a clone, or the name of a repository to fetch."""
    services, rule = caller.services, replace(rule, disabled=False, ended=False)
    require_triable(caller, rule, code if isinstance(code, str) else code.repo)
    if isinstance(code, str):
        code = Codebase(code, await default_tree(services, caller.viewer, code, depth=last + 1))
    changes = await asyncio.to_thread(_history, code.tree, last)
    touching = [change for change in changes if change.under(rule)]
    if check_of(rule):
        for change in touching:
            await _check(caller, rule, code.repo, change)
        return Trial(rule, code.name, changes, None)
    reader = Reader(services, code.repo, "try", await budget_of(services, tokens))
    if progress and touching:
        progress(f"Reading {count(len(touching), 'change')}, with at most {reader.budget:,} tokens…")
    await _read(reader, rule, code, touching, progress)
    return Trial(rule, code.name, changes, reader)


def _history(tree: Tree, last: int) -> list[PastChange]:
    """A merge stands for its whole branch. Each commit names its parents even in a shallow copy."""
    git, clone, changes = tree.git, Clone(tree.git, bare=True), list[PastChange]()
    sha = tree.sha or git.commit("HEAD")
    while sha and len(changes) < last:
        header, _, message = git.run("cat-file", "commit", sha).decode(errors="replace").partition("\n\n")
        parents = re.findall(r"(?m)^parent (\w+)$", header)
        if parents and not git.commit(parents[0]):
            break
        change = PastChange(sha, redact(message).strip().partition("\n")[0][:200], len(parents) > 1)
        try:
            local = clone.between(f"{parents[0]}..{sha}") if parents else clone.committed(sha)
            change.files = () if local.empty else read_diff(local.diff, pasted=False).files
            change.messages, change.tree = local.messages, local.tree
        except Refused as error:
            change.unread = str(error).partition(". ")[0]
        changes.append(change)
        sha = parents[0] if parents else None
    if not changes:
        raise Refused("There is no history here. Commit something, or run `git fetch --unshallow`.")
    return changes


async def _check(caller: Caller, rule: Memory, repo: str | None, change: PastChange) -> None:
    files = change.under(rule)
    texts = await asyncio.to_thread(new_texts, files, change.tree) if change.tree else []
    sources = {file.path: text for file, text in zip(files, texts, strict=False) if file.path and text}
    found = await find_breaches(
        caller.services, files, [rule], use="try", repo=repo, tokens=0,
        conversation=caller.viewer.conversation, sources=sources,
    )  # fmt: skip
    change.findings = found.findings


async def _read(
    reader: Reader, rule: Memory, code: Codebase, changes: Sequence[PastChange], progress: Progress | None
) -> None:
    chosen = await asyncio.to_thread(_choose, rule, changes, reader.budget)
    if not rule.cues and any(_is_part(rule, each, chosen.get(each.sha, ())) for each in changes):
        rule = await reader.with_cues(rule, code.paths)
        chosen = await asyncio.to_thread(_choose, rule, changes, reader.budget - reader.spent)
    by_sha = {change.sha: change for change in changes}
    answers = await reader.read(
        [_passage(rule, by_sha[sha], hunks) for sha, hunks in chosen.items()], progress
    )
    for change in changes:
        change.in_part = _is_part(rule, change, chosen.get(change.sha, ()))
        change.unread = reader.stopped or f"past the budget of {reader.budget:,} tokens"
    for sha, found in zip(chosen, answers, strict=False):
        by_sha[sha].findings = sorted(found.findings, key=worst_first)
        by_sha[sha].unread = next((why.rstrip(".") for why in found.unread.values()), None)


def _choose(rule: Memory, changes: Sequence[PastChange], budget: int) -> dict[str, list[FileDiff]]:
    """By commit, the hunks to read. Every change's likeliest goes before any change's second."""
    files = [(change.sha, cut_up(file, _HUNK_LINES)) for change in changes for file in change.under(rule)]
    owners = {id(hunk): sha for sha, file in files for hunk in file.hunks}
    seen: Counter[str] = Counter()
    turns = []
    for score, piece in rank_hunks(rule, (file for _, file in files)):
        seen[sha := owners[id(piece.hunks[0])]] += 1
        turns.append(((not score, seen[sha] > 1), sha, piece))
    chosen: dict[str, list[FileDiff]] = {}
    sizes: Counter[str] = Counter()
    left = budget * _PLANNED_SHARE - _LAST_REPLY
    for _, sha, piece in sorted(turns, key=lambda turn: turn[0]):
        needed = tokens_in(piece) + PER_REQUEST * (sha not in chosen)
        if needed <= left and (sha not in chosen or sizes[sha] + needed <= _MOST_FOR_A_CHANGE):
            chosen.setdefault(sha, []).append(piece)
            sizes[sha] += needed
            left -= needed
    return chosen


def _is_part(rule: Memory, change: PastChange, pieces: Sequence[FileDiff]) -> bool:
    chosen, whole = (
        sum(len(h.lines) for file in each for h in file.hunks) for each in (pieces, change.under(rule))
    )
    return chosen < whole


def _passage(rule: Memory, change: PastChange, pieces: Sequence[FileDiff]) -> Passage:
    # A merge's subject is the forge's wording, and not the title that the author gave.
    passage = Passage(rule, change.files, "", None if change.is_merge else change.subject, change.messages)
    if not _is_part(rule, change, pieces):
        return passage
    hunks: dict[str | None, list[Hunk]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.hunks[0].lines[0].number or 0):
        hunks[piece.path] += piece.hunks
    files = [replace(file, hunks=tuple(hunks[file.path])) for file in change.files]
    return replace(passage, files=files, note=_IN_PART)
