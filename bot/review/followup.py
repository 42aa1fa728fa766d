"""What a later review makes of the findings that came before it.

A finding is closed only on evidence: a fix that the model quotes, a check that no longer fires, or a change
that no longer holds its code. On anything else it is carried into this review, with its id and severity.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from sqlmodel import Session, col, select

from bot.checks.parsing.fragments import unchecked_reason
from bot.diffs.stored import load_diff
from bot.diffs.types import Diff
from bot.kinds import rank
from bot.model.errors import ModelError, MustWait
from bot.model.tokens import estimate_prompt, estimate_tokens
from bot.repos.git import RepositoryUnavailable
from bot.repos.tree import Tree
from bot.review import fates, fixes, identity, records
from bot.review.context.stage import FindTree
from bot.review.fates import Event, Fate
from bot.review.findings import Finding, short_hash, worst_first
from bot.review.fixes import Fix
from bot.review.outlets import queue_redraw
from bot.review.report import Review
from bot.review.since import PROSE, Edit, Since, Version, Whereabouts, is_its_line, path_of
from bot.review.work import Work
from bot.services import Services
from bot.store.queries import among
from bot.store.tables import DiffRow, FindingRow, MoveRow, ReviewRow

_LARGEST_REQUEST = 12_000
_OUTPUT = 2000
_MOST_AT_ONCE = 12
_RULE_GONE = "its rule no longer applies here"


@dataclass(slots=True)
class Followed:
    """What `save` is to store beside the review's own findings."""

    carried: list[Finding] = field(default_factory=list)
    moves: list[MoveRow] = field(default_factory=list)
    followed: set[int] = field(default_factory=set)
    """The earlier findings that were looked for. One that was found again has its number already."""
    unasked: int = 0
    """How many open findings the model could not be asked about."""

    def store(self, db: Session, *, redraw: bool) -> None:
        """`redraw` is for a run that no Slack thread will show the result of."""
        db.add_all(self.moves)
        if redraw and (moved := [move for move in self.moves if move.event != "kept"]):
            queue_redraw(db, [move.finding for move in moved], moved[0].at)


@dataclass(slots=True)
class _Case:
    fate: Fate
    raised: Finding
    """As it was first seen."""
    rule: str
    """The check or the memory that it first rested on, or else its kind."""
    since: Since
    had_repository: bool
    now: Whereabouts
    at: int | None
    """The position of its line among those that the diff shows of its file."""
    answer: str | None = None
    """What the model said in this run, if it was asked."""
    fix: Fix | None = None

    @property
    def finding(self) -> Finding:
        return self.fate.finding

    @property
    def is_unedited(self) -> bool:
        return bool(self.now.line and is_its_line(self.finding, self.now.line.text))

    @property
    def edits(self) -> list[Edit]:
        """Those that could fix it. A commit message is no fix of code, unless a rule asks for it."""
        reads_prose = self.finding.part or self.finding.memory_ids
        return [edit for edit in self.since.edits if reads_prose or edit.path not in PROSE]

    @property
    def forms(self) -> set[tuple[str, str]]:
        """Each path and text that its line has had, before this review."""
        noted = (form for move in self.fate.moves for form in move.witness.get("lines", ()))
        seen = ((path_of(each), each.quote) for each in (self.raised, self.finding))
        return {*seen, *((path, text) for path, text, *_ in noted)}

    @property
    def changes(self) -> str:
        return short_hash(*(line.mark + line.text for edit in self.edits for line in edit.lines))

    @property
    def is_claimed(self) -> bool:
        return bool((last := self.fate.last("kept", "claimed")) and last.event == "claimed")


class Followup:
    """For one run of one review: `begin` before the model reads the code, and `finish` after."""

    def __init__(self, services: Services, work: Work) -> None:
        self._services, self._work = services, work
        self._files = {
            path: each for each in work.files for path in (PROSE if each.is_prose else [each.file.path or ""])
        }
        self._cases: list[_Case] = []
        self._closed: list[Fate] = []
        self._now = Version(Diff(()), None, None, None)
        self._positions: dict[str, dict[int | str, int]] = {}
        self._replayed: set[tuple[str, str]] = set()
        self._result = Followed()

    async def begin(self, find_tree: FindTree, diff: Diff | None = None) -> None:
        """`diff` is for a version of the change that is not stored, and that follows the work's review."""
        work, ledger = self._work, self._services.ledger
        if not (earlier := await ledger.read(_earlier, work.review, work.review.number + bool(diff))):
            return
        if diff is None:
            stored = await ledger.read(records.stored_diff, work.review.number)
            diff = await asyncio.to_thread(load_diff, stored.content)
        version = partial(Version, diff, work.review.title, work.description)
        self._now = version(None)
        self._result.followed = {fate.finding.number for fate in earlier}
        self._closed = [fate for fate in earlier if fate.closing and not self._is_back(fate)]
        live = [fate for fate in earlier if not fate.closing or self._is_back(fate)]
        origins = await ledger.read(_origins, live)

        async def tree_of(review: Review) -> Tree | None:
            with suppress(RepositoryUnavailable):
                return await find_tree(replace(work, review=review)) if review.link else None
            return None

        tree = await tree_of(work.review) if live and not work.diff_alone else None
        trees = [await tree_of(origin.review) if tree else None for origin in origins]
        try:
            await asyncio.to_thread(self._compare, live, origins, version(tree), trees)
        except RepositoryUnavailable:
            await asyncio.to_thread(self._compare, live, origins, self._now, [None] * len(origins))
        for case in (case for case in self._cases if _is_the_models(case)):
            if each := self._files.get(case.now.path):
                each.known = [*each.known, self._where_it_is(case)]

    def _compare(
        self, live: Sequence[Fate], origins: Sequence["_Origin"], now: Version, trees: Sequence[Tree | None]
    ) -> None:
        self._cases, by_number = [], {fate.finding.number: fate for fate in live}
        taken = {fate.finding.quote for fate in live if fate.state == "open"}
        for origin, tree in zip(origins, trees, strict=True):
            review, stored = origin.review, origin.stored
            diff, description = (
                (load_diff(stored.content), stored.description) if stored else (Diff(()), None)
            )
            since = Since(Version(diff, review.title, description, tree), now)
            had_repository = bool(review.link and not review.report.diff_alone)
            for raised, rule in origin.findings:
                fate = by_number[raised.number]
                where = since.find(raised, fate.finding, taken)
                self._cases.append(
                    _Case(
                        fate, raised, rule, since, had_repository, where, self._position(fate.finding, where)
                    )
                )

    def note_replayed(self) -> None:
        """Call it when the work holds only cached replies. They were given before any fix, so are no news."""
        self._replayed = {(s.finding.place, s.finding.message) for e in self._work.files for s in e.modelled}

    async def finish(self) -> Followed:
        if self._cases or self._closed:
            await self._ask_all()
            await asyncio.to_thread(self._settle)
        return self._result

    # Asking the model.

    async def _ask_all(self) -> None:
        work, model = self._work, self._services.model
        waiting: dict[Since, list[_Case]] = defaultdict(list)
        for case in sorted(filter(_is_the_models, self._cases), key=lambda case: worst_first(case.finding)):
            kept = case.fate.last("kept", "claimed", "fixed", "left")
            is_answered = kept and kept.event == "kept" and kept.witness.get("changes") == case.changes
            if case.edits and not (is_answered or self._has_left(case)):
                waiting[case.since].append(case)
        if not (model and waiting):
            return
        spent = (await self._services.ledger.read(records.load_review, work.review.number)).tokens
        left, requests = work.review.ceiling - spent, []
        for cases in waiting.values():
            while cases:
                size = min(int(await model.request_limit() * 0.95), _LARGEST_REQUEST, left)
                output = min(_OUTPUT, size // 4, await model.output_limit())
                room = size - output - estimate_prompt(fixes.INSTRUCTIONS, "", fixes.SCHEMA)
                if not (entries := self._entries(cases, room // 2)):
                    self._result.unasked += len(cases)
                    break
                batch, cases[:] = cases[: len(entries)], cases[len(entries) :]
                edits = max((case.edits for case in batch), key=len)
                text = await asyncio.to_thread(
                    fixes.message, entries, edits, [c.finding for c in batch], room
                )
                left -= estimate_prompt(fixes.INSTRUCTIONS, text, fixes.SCHEMA) + output
                requests.append((batch, text, output))
        tokens = sum(await asyncio.gather(*(self._ask(*request) for request in requests)))
        await self._services.ledger.write(_charge, work.review.number, tokens)

    def _entries(self, cases: Sequence[_Case], room: int) -> list[str]:
        """For as many of the first cases as fit."""
        entries: list[str] = []
        for case in cases[:_MOST_AT_ONCE]:
            entry = fixes.finding_entry(self._where_it_is(case), case.now, self._work.memories)
            if not entries and estimate_tokens(entry) > room:
                entry = fixes.finding_entry(case.finding, replace(case.now, around=()), {})
            if (room := room - estimate_tokens(entry)) < 0:
                break
            entries.append(entry)
        return entries

    async def _ask(self, cases: Sequence[_Case], text: str, output: int) -> int:
        """Returns the tokens that it spent."""
        work, model = self._work, self._services.model
        assert model
        try:
            reply = await model.ask(
                system=fixes.INSTRUCTIONS, user=text, schema=fixes.SCHEMA, reply_type=fixes.Answers,
                max_output=output, priority=work.review.priority, repo=work.review.request.repo,
            )  # fmt: skip
        except ModelError as error:
            self._result.unasked += len(cases)
            if isinstance(error, MustWait):
                work.resume_at = error.until
            else:
                work.model_failed = True
            return error.tokens
        for case in cases:
            answer = reply.value.about(case.finding)
            case.answer = "still_there" if answer.get("state") == "still_there" else "unsure"
            case.fix = fixes.verified(answer, case.finding, case.now, case.edits)
        return reply.tokens

    # Deciding, with what this review found.

    def _settle(self) -> None:
        found = [finding for each in self._work.files for finding in each.findings]
        seen = self._pair(found)
        firing: dict[object, int] = {
            (found[at].rule, found[at].path, found[at].line): n for n, at in seen.items() if found[at].rule
        }
        outcome: dict[int, Finding | None] = {}
        for case in self._cases:
            at = seen.get(case.finding.number)
            if case.fate.closing:
                self._move(case.finding, "returned")
            here = (case.finding.rule, case.now.path, case.now.line and case.now.line.number)
            if at is None and (twin := firing.get(here)):
                self._close(case, "left", reason=f"F{twin} is about the same code")
            elif at is not None and case.fate.rejection and not identity.repeats(case.finding, found[at]):
                # Nobody has judged the code as it is now.
                self._close(case, "left", reason="its code changed, and was raised anew")
            elif at is not None and not (case.fix and not self._is_news(found[at])):
                outcome[at] = self._continued(case, found[at])
                self._keep(case, "still_there")
            elif not self._closes(case):
                self._carry(case)
            elif at is not None:
                outcome[at] = None
        for fate in self._closed:
            if (at := seen.get(fate.finding.number)) is not None:
                is_back = fate.in_code == "left" or self._is_news(found[at])
                outcome[at] = replace(found[at], number=fate.finding.number) if is_back else None
                if is_back:
                    self._move(fate.finding, "returned")
        settled = iter([outcome.get(at, finding) for at, finding in enumerate(found)])
        for each in self._work.files:
            each.findings = [finding for _ in each.findings if (finding := next(settled))]

    def _pair(self, found: Sequence[Finding]) -> dict[int, int]:
        """For each earlier finding that this review reports too, its position. Unfixed ones choose first."""
        seen: dict[int, int] = {}

        def pair(earlier: Sequence[Finding]) -> None:
            taken = set(seen.values())
            free = [at for at in range(len(found)) if at not in taken]
            waiting = [old for old in earlier if old.number not in seen]
            matches = identity.match_earlier([found[at] for at in free], waiting)
            seen.update({old.number: at for at, old in zip(free, matches, strict=True) if old})

        rejected = [case for case in self._cases if case.fate.rejection]
        others = [case for case in self._cases if not case.fate.rejection]
        # A rejection is of the code as it was, so it does not follow a line that has moved.
        pair([case.finding for case in rejected] + [self._where_it_is(c) for c in others if not c.fix])
        pair([case.finding for case in self._cases if case.fix] + [fate.finding for fate in self._closed])
        forms = {
            (path, text): fate.finding
            for fate in self._closed
            for path, text, _ in (fate.closing.witness.get("lines", ()) if fate.closing else ())
        }
        lines = defaultdict(list)
        for at in sorted(set(range(len(found))) - set(seen.values())):
            lines[path_of(found[at]), found[at].line].append(at)
        for case in (case for case in (*others, *rejected) if case.finding.number not in seen):
            # Its line was rewritten, and the same problem is reported on what replaced it.
            for line in filter(None, [case.now.line, *case.now.in_its_place]):
                there = lines.get((case.now.path, line.number), []) if line.number else []
                fits = (at for at in there if identity.survives(case.finding, found[at], bool(case.fix)))
                if (fit := next(fits, None)) is not None:
                    seen[case.finding.number] = fit
                    there.remove(fit)
                    break
        for at in sorted(set(range(len(found))) - set(seen.values())):
            # It is on an earlier form of a closed finding's line.
            old = forms.get((path_of(found[at]), found[at].quote))
            if old and identity.survives(old, found[at], was_fixed=False):
                seen.setdefault(old.number, at)
        return seen

    def _is_news(self, finding: Finding) -> bool:
        return finding.origin == "check" or (finding.place, finding.message) not in self._replayed

    def _continued(self, case: _Case, new: Finding) -> Finding:
        """A model may word it more mildly the next time. Only a person's setting lowers its severity."""
        old, memories = case.finding, self._work.memories
        is_set = new.rule in new.memory_ids or any(
            memories[key].severity for key in new.memory_ids if key in memories
        )
        new = replace(new, number=old.number)
        if is_set or rank(new.severity) >= rank(old.severity):
            return new
        return replace(
            new, kind=old.kind, severity=old.severity, message=old.message, suggestion=old.suggestion
        )

    def _closes(self, case: _Case) -> bool:
        """For a finding that this review does not report afresh."""
        path, now, since = case.now.path, case.now, case.since
        if case.fix:
            return self._close(case, "fixed", case.fix) if case.fix.is_proven else self._close(case, "left")
        if self._has_left(case):
            return self._close(case, "left")
        if since.now.hides(path):
            return False
        if self._lost_its_rule(case):
            return self._close(case, "left", reason=_RULE_GONE)
        if case.finding.origin == "check":
            return self._check_closes(case)
        if case.at is not None or path in PROSE:
            return False
        is_out = now.is_unproven or now.line is not None or path not in since.now.files
        return (case.finding.side == "old" or (is_out and not since.adds_code)) and self._close(case, "left")

    @cached_property
    def _unchecked(self) -> set[str]:
        return {path for path, file in self._now.files.items() if unchecked_reason(file)}

    def _check_closes(self, case: _Case) -> bool:
        now, file = case.now, case.since.now.files.get(case.now.path)
        is_whole = file is None or file.change in ("added", "deleted")
        is_less_thorough = case.had_repository and self._work.diff_alone and not is_whole
        if is_less_thorough or now.path in self._unchecked:
            return False
        if now.line is None and now.is_unproven:
            return self._close(case, "left")
        if case.is_unedited and not any(edit.path == now.path for edit in case.edits):
            return self._close(case, "left", reason="its check has changed, and no longer matches")
        return self._close(case, "fixed")

    def _has_left(self, case: _Case) -> bool:
        """Whether its line is still in the code, and it is now the base that has it."""
        line, since = case.now.line, case.since
        if line is None or case.finding.side == "old" or case.finding.part or since.now.hides(case.now.path):
            return False
        at, each = case.at, self._files.get(case.now.path)
        is_added = each and at is not None and each.lines[at].mark == "+"
        was_added = since.before.net(path_of(case.raised), case.raised.quote) > 0
        return (
            was_added and case.is_unedited and not is_added and since.now.net(case.now.path, line.text) <= 0
        )

    def _lost_its_rule(self, case: _Case) -> bool:
        rule = case.finding.rule or case.rule
        if not re.fullmatch(r"M\d+", rule):
            return False
        memory, each = self._work.memories.get(rule), self._files.get(case.now.path)
        if case.finding.origin == "check":
            return not (memory and memory.guides and memory.check and (not each or each.under(memory)))
        # The model read this code without the rule, and found no fault of another kind in it.
        is_read = bool(self._work.model and each and not each.unread)
        return is_read and not (memory and each and memory.guides and each.under(memory))

    def _carry(self, case: _Case) -> None:
        if case.fate.state != "dismissed" or (case.is_unedited and case.at is not None):
            finding, memories = self._where_it_is(case), self._work.memories
            cited = tuple(key for key in finding.memory_ids if key in memories)
            self._result.carried.append(
                replace(finding, state="open", muted_by=None, dismissed_by=None, memory_ids=cited)
            )
        self._keep(case, case.answer or ("unsure" if case.edits else "unchanged"))

    def _keep(self, case: _Case, reason: str) -> None:
        """Notes a new form of its line too: a cached reply is silent about a finding that was known."""
        now = case.now
        lines = {
            (now.path, line.text.strip()[:300]) for line in ([now.line] if now.line else now.in_its_place[:5])
        }
        witness: dict[str, Any] = {"lines": sorted(lines - case.forms)}
        if case.answer or case.is_claimed or witness["lines"]:
            witness |= {"changes": case.changes} if case.answer else {}
            self._move(case.finding, "kept", reason=reason, witness=witness)

    def _close(self, case: _Case, event: Event, fix: Fix | None = None, reason: str | None = None) -> bool:
        forms = sorted({*case.forms, (case.now.path, case.finding.quote)})
        witness: dict[str, Any] = {"lines": [(*form, self._copies(case.finding, *form)) for form in forms]}
        evidence: dict[str, Any] = {}
        if fix:
            evidence = {"path": fix.path, "quote": fix.line.mark + fix.line.text.strip()[:300]}
            witness["net"] = self._now.net(fix.path, fix.line.text)
        self._move(case.finding, event, reason=reason, witness=witness, **evidence)
        return True

    def _is_back(self, fate: Fate) -> bool:
        """Whether the change has a closed finding's line again, or has lost a fix that was elsewhere."""
        finding, move = fate.finding, fate.closing
        assert move
        forms = move.witness.get("lines", [(path_of(finding), finding.quote, 0)])
        if any(self._copies(finding, path, text) > copies for path, text, copies in forms):
            return True
        if not (move.quote and any(copies or self._now.shows(path, text) for path, text, copies in forms)):
            return False
        drift: int = self._now.net(move.path or "", move.quote[1:]) - move.witness["net"]
        return drift < 0 if move.quote[0] == "+" else drift > 0

    def _copies(self, finding: Finding, path: str, text: str) -> int:
        """How many times the change adds such a line, or removes it if that was the finding."""
        return max(self._now.net(path, text) * (-1 if finding.side == "old" else 1), 0)

    def _position(self, finding: Finding, now: Whereabouts) -> int | None:
        if (each := self._files.get(now.path)) and now.path not in self._positions:
            self._positions[now.path] = {
                each.places(at)[0] if line.mark == "-" else line.number or line.text: at
                for at, line in reversed(list(enumerate(each.lines)))
            }
        positions = self._positions.get(now.path, {})
        if finding.side == "old":
            return positions.get(finding.place)
        return positions.get(now.line.number or now.line.text) if now.line else None

    def _where_it_is(self, case: _Case) -> Finding:
        """An edited line gives it its number, and no more: the finding goes on quoting what it was about."""
        old, now, at = case.finding, case.now, case.at
        if old.part:
            return old
        if at is None or not (case.is_unedited or old.side == "old"):
            nearest = now.line or next(iter(now.in_its_place), None)
            path, line = now.path or None, nearest.number if nearest else None
            return replace(old, path=path, line=line, end_line=None, replacement=None)
        # A fix of several lines was checked against lines that may have changed.
        old = old if old.end_line == old.line else replace(old, replacement=None)
        return self._files[now.path].spot(old, at).finding

    def _move(self, finding: Finding, event: Event, **evidence: Any) -> None:
        now = self._services.clock.now()
        self._result.moves.append(fates.move(finding.number, event, self._work.review, now, **evidence))


def _is_the_models(case: _Case) -> bool:
    """Whether only a model can tell that it is fixed, and anyone waits to hear."""
    return case.finding.origin == "model" and case.fate.state != "dismissed"


@dataclass(frozen=True, slots=True)
class _Origin:
    """A review, with the findings that it was the first to raise."""

    review: Review
    stored: DiffRow | None
    """None once its diff has expired."""
    findings: list[tuple[Finding, str]]


def _earlier(db: Session, review: Review, before: int) -> list[Fate]:
    """None if a later review has had its say, since this one's code is then out of date."""
    known = fates.of_subject(db, review.subject) if records.latest_of(db, review) == review.number else []
    return [fate for fate in known if fate.first_review < before and fate.finding.state != "doubtful"]


def _origins(db: Session, live: Sequence[Fate]) -> list[_Origin]:
    numbers = among(FindingRow.number, [fate.finding.number for fate in live])
    raised: Mapping[int, list[tuple[Finding, str]]] = defaultdict(list)
    for row in db.connection().execute(select(FindingRow).where(numbers, col(FindingRow.first))):
        raised[row.review_id].append((records.to_finding(row), row.topic))
    return [
        _Origin(records.to_review(db.get_one(ReviewRow, number)), db.get(DiffRow, number), findings)
        for number, findings in raised.items()
    ]


def _charge(db: Session, number: int, tokens: int) -> None:
    db.get_one(ReviewRow, number).tokens += tokens
