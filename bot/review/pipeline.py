"""A review from start to end: fetch, recall, check, read, merge, mute, save."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session

from bot.clock import Clock
from bot.diffs.stored import dump_diff, load_diff
from bot.diffs.types import FileDiff
from bot.errors import PrecedentError, Refused
from bot.forges.client import Forges
from bot.logs import tagged
from bot.memory.catalog import Catalog
from bot.memory.records import Memory
from bot.memory.search.recall import Recall, Recaller
from bot.model.client import Model
from bot.review import coverage, records, saving
from bot.review.checking import enforcers, run_checks
from bot.review.findings import FileView, Finding, Spotted, short_hash
from bot.review.identity import merge
from bot.review.model_pass import prompt
from bot.review.model_pass.packing import Target
from bot.review.model_pass.scheduler import Brief, Progress, Reader, Reading
from bot.review.mutes import hidden_by, silencers
from bot.review.report import Report, Review
from bot.store.ledger import Ledger
from bot.store.tables import DiffRow

_log = logging.getLogger(__name__)


async def _quietly(_: str) -> None:
    return None


@dataclass(frozen=True, slots=True)
class _File:
    view: FileView
    enforcers: Sequence[Memory]
    checked: Sequence[Spotted]


@dataclass(frozen=True, slots=True)
class Reviewer:
    ledger: Ledger
    catalog: Catalog
    recaller: Recaller
    forges: Forges
    model: Model | None
    clock: Clock

    async def run(self, number: int, progress: Progress = _quietly) -> Review:
        """Do a queued review, or more of a partial one. Safe to repeat."""
        with tagged(review=f"R{number}"):
            review, stored = await self.ledger.read(_load, number)
            if review.status not in ("queued", "partial"):
                return review
            if stored is None and review.status == "queued" and review.link:
                try:
                    review, stored = await self._fetch(review)
                except PrecedentError as error:
                    _log.info("review refused: %s", error)
                    await self.ledger.write(records.halt, number, str(error))
                    return await self.ledger.read(records.load_review, number)
            if stored is None:
                raise Refused(f"The diff of {review.id} is no longer stored. Send it again for a new review.")
            review = await self.ledger.write(
                saving.settle, review, await self._examine(review, stored, progress)
            )
            _log.info("review %s: %d findings, %d tokens", review.status, len(review.findings), review.tokens)
            return review

    async def _fetch(self, review: Review) -> tuple[Review, DiffRow | None]:
        assert review.link
        change = await self.forges.fetch(review.link)
        content = await asyncio.to_thread(dump_diff, change.diff)

        def keep(db: Session) -> None:
            records.amend(db, review.number, repo=change.repo, title=change.title, sha=change.sha)
            now = self.clock.now()
            db.merge(
                DiffRow(
                    review_id=review.number, content=content, description=change.description, created_at=now
                )
            )

        await self.ledger.write(keep)
        return await self.ledger.read(_load, review.number)

    async def _examine(self, review: Review, stored: DiffRow, progress: Progress) -> saving.Outcome:
        request = review.request
        diff = await asyncio.to_thread(load_diff, stored.content)
        known = await self.catalog.memories() if request.use_memory else {}
        here = [
            memory
            for memory in known.values()
            if memory.scope.covers_review(request.repo, request.conversation)
        ]
        hiders = silencers(here, request.repo)
        readable = [file for file in diff.files if file.hunks and not file.skipped]
        files, recall = await asyncio.gather(
            asyncio.to_thread(_check, [FileView(file) for file in diff.files], enforcers(here)),
            self._recall(review, readable),
        )
        recalled = dict(zip(map(id, readable), recall.by_file, strict=True))
        targets = {
            file.view: Target(file.view, recalled[id(file.view.file)], file.checked)
            for file in files
            if id(file.view.file) in recalled
        }
        reading = Reading()
        if self.model and targets:
            muted_kinds = sorted({memory.kind or "" for memory in hiders if memory.type == "mute"})
            brief = Brief(review, stored.description, muted_kinds, self._conditions(review, here))
            reading = await Reader(self.model, self.ledger, self.clock, brief, progress).read(
                [*targets.values()]
            )

        found = await asyncio.to_thread(
            _findings, files, reading, hiders, {m.id: m for m in here if m.guides}
        )
        path_scoped = [m for m in here if m.scope.paths and m.scope.conversation == request.conversation]
        return saving.Outcome(
            findings=[finding for findings in found for finding in findings],
            report=self._report(review, files, targets, found, recall, reading, known),
            model=self.model.name if self.model else None,
            resume_at=reading.resume_at,
            checks_fired=_checks_fired(files),
            paths_gone=coverage.paths_gone(
                diff.files, path_scoped, review.label if review.link else review.id
            ),
        )

    async def _recall(self, review: Review, files: Sequence[FileDiff]) -> Recall:
        if review.request.use_memory:
            return await self.recaller.recall(files, review.request.repo, review.request.conversation)
        return Recall(by_file=((),) * len(files), recalled=(), in_scope=0, other_repos=0, degraded=False)

    def _conditions(self, review: Review, memories: Sequence[Memory]) -> str:
        """Everything but the code that shapes the model's reply."""
        versions = [(memory.id, memory.version) for memory in memories if memory.type != "decision"]
        return short_hash(
            self.model and self.model.name, prompt.instructions(review.request.voice), sorted(versions)
        )

    def _report(
        self, review: Review, files: Sequence[_File], targets: Mapping[FileView, Target],
        found: Sequence[Sequence[Finding]], recall: Recall, reading: Reading, known: Mapping[str, Memory],
    ) -> Report:  # fmt: skip
        reports = []
        for file, findings in zip(files, found, strict=True):
            target = targets.get(file.view)
            ids = [memory.id for memory in target.memories] if target else []
            if target in reading.supplied:
                ids = [key for key in ids if key in reading.supplied[target]]
            # A memory that a check cites was applied to the file, whether or not search ranked it.
            ids = list(dict.fromkeys([*ids, *(key for finding in findings for key in finding.memory_ids)]))
            missed = reading.unread.get(target) if target else None
            reports.append(
                coverage.file_report(
                    file.view.file, file.enforcers, ids, has_model=bool(self.model), model_missed=missed
                )
            )
        used = dict.fromkeys(key for report in reports for key in report.recalled)
        recalled = list(dict.fromkeys([*(key for key in recall.recalled if key in used), *used]))
        applied = {memory.id for file in files for memory in file.enforcers}
        unchecked = [key for key in recalled if key not in applied and key in known and not known[key].rule]
        return Report(
            files=reports,
            memory="off" if not review.request.use_memory else "degraded" if recall.degraded else "on",
            in_scope=recall.in_scope,
            recalled=recalled,
            unchecked=[] if self.model else unchecked,
            other_repos=recall.other_repos,
            dropped=reading.dropped,
            can_continue=bool(reading.unread),
            model_failed=reading.failed,
        )


def _load(db: Session, number: int) -> tuple[Review, DiffRow | None]:
    return records.load_review(db, number), records.stored_diff(db, number)


def _check(views: Sequence[FileView], memories: Sequence[Memory]) -> list[_File]:
    files = []
    for view in views:
        covering = [m for m in memories if m.scope.covers_file(view.file.path, view.file.language)]
        files.append(_File(view, covering, run_checks(view, covering)))
    return files


def _findings(
    files: Sequence[_File], reading: Reading, hiders: Sequence[Memory], citable: Mapping[str, Memory]
) -> list[list[Finding]]:
    """Each file's findings, merged and marked as muted where a decision hides them."""
    modelled: dict[FileView, list[Spotted]] = defaultdict(list)
    for item in reading.found:
        view = item.piece.target.view
        # Memory may have changed since an earlier attempt at this review read the hunk.
        cited = tuple(
            key
            for key in item.finding.memory_ids
            if key in citable and citable[key].scope.covers_file(view.file.path, view.file.language)
        )
        finding = replace(item.finding, memory_ids=cited, **view.anchor(item.at))
        modelled[view].append(Spotted(finding, item.at, range(item.at, item.at + 1)))

    def judged(finding: Finding) -> Finding:
        hider = hidden_by(finding, hiders, citable)
        return replace(finding, state="muted", muted_by=hider.id) if hider else finding

    ordered = ((file, sorted(modelled[file.view], key=lambda spotted: spotted.at)) for file in files)
    return [[judged(finding) for finding in merge(file.checked, spotted)] for file, spotted in ordered]


def _checks_fired(files: Sequence[_File]) -> dict[int, bool]:
    fired = {key for file in files for spotted in file.checked for key in spotted.finding.memory_ids}
    return {
        memory.number: memory.id in fired
        for file in files
        for memory in file.enforcers
        if memory.check and memory.check.language == file.view.file.language and not file.view.file.skipped
    }
