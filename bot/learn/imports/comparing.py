"""Comparing an import's files with the ledger. Nothing here writes."""

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from sqlmodel import Session, col, select

from bot.errors import Refused
from bot.learn.imports.changes import DECLINED, Plan
from bot.learn.imports.entries import Entry, ImportFile, ImportSet, Selection, place_of
from bot.learn.imports.following import FileState, file_states, place_in
from bot.memory.actors import Actor
from bot.memory.forgetting import Forgotten
from bot.memory.markdown_export import markdown_rule
from bot.memory.records import Memory, Scope
from bot.memory.rows import to_memory, wording, wording_hash
from bot.store.tables import HistoryRow, MemoryRow

_PASSED_OVER = "left out at an earlier import"
_STILL_THE_SAME_RULE = 0.6
_COMPARED_AT_ONCE = 1000
# Chinese and Japanese put no spaces between words, so each character stands for one.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def pair_rewordings(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Positions in `new`, by position in `old`, of texts that share most of their words. Closest first."""
    if not (old and new):
        return {}
    import numpy as np
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import cdist

    before, after = ([_WORD.findall(text.lower()) for text in texts] for texts in (old, new))
    pairs: dict[int, int] = {}
    for start in range(0, len(old), _COMPARED_AT_ONCE):
        scores = cdist(before[start : start + _COMPARED_AT_ONCE], after, scorer=Indel.normalized_similarity)
        scores[:, list(pairs.values())] = 0
        waiting = sorted((-row.max(), at) for at, row in enumerate(scores))
        while waiting:
            expected, at = heapq.heappop(waiting)
            best = scores[at].max()
            if best < -expected:  # A closer pair took its best match, so it waits for its turn again.
                heapq.heappush(waiting, (-best, at))
            elif best >= _STILL_THE_SAME_RULE:
                equals = np.flatnonzero(scores[at] == best)
                pairs[start + at] = nearest = int(equals[abs(equals - start - at).argmin()])
                scores[:, nearest] = 0
    return pairs


@dataclass(frozen=True, slots=True)
class _Stored:
    memory: Memory
    hashes: list[str]
    key: str | None
    text_hash: str | None
    """The hash of its wording in its file."""


@dataclass(frozen=True, slots=True)
class _Statement:
    entry: Entry
    text_hash: str
    key: str | None
    is_new: bool


def exported_number(entry: Entry) -> int | None:
    found = re.fullmatch(r"M([1-9][0-9]{0,7})", str(entry.record.id))
    return int(found[1]) if found else None


class Comparison:
    def __init__(
        self, db: Session, files: ImportSet, actor: Actor, selection: Selection, syncing: bool
    ) -> None:
        self._db, self._files, self._selection, self._syncing = db, files, selection, syncing
        self._plan = Plan(notes=[*files.notes, *(note for file in files.files for note in file.notes)])
        live = db.connection().execute(select(MemoryRow).where(col(MemoryRow.forgotten_by).is_(None))).all()
        self._rows = {row.id: row for row in live}
        self._stored = [_Stored(to_memory(row), row.hashes, row.import_key, row.import_hash) for row in live]
        self._by_key: dict[str, list[_Stored]] = defaultdict(list)
        for stored in self._stored:
            if stored.key and actor.viewer.sees(stored.memory):
                self._by_key[stored.key].append(stored)
        places = {place_in(file.key) for file in files.files if file.key}
        places |= {place_of(files.repository)} if files.repository else set()
        self._states = {key: each for place in places for key, each in file_states(db, place).items()}
        rescoped = select(HistoryRow.memory_id).where(HistoryRow.action == "changed the scope")
        self._rescoped = set(db.exec(rescoped))
        has_export = any(entry.exported for file in files.files for entry in file.entries)
        visible = (each.memory for each in self._stored if has_export and actor.viewer.sees(each.memory))
        self._exported = {(memory.scope.repo, wording(markdown_rule(memory))) for memory in visible}

    def plan(self) -> Plan:
        statements: list[_Statement] = []
        vanished: list[_Stored] = []
        files = [
            (
                file,
                [
                    (entry, wording_hash(self._db, entry.draft.text))
                    for entry in (*file.entries, *file.left_out)
                ],
            )
            for file in self._files.files
        ]
        absent_files = self._absent_files()
        for file, hashed in files:
            keys = [key for key in (file.key, *file.former_keys) if key]
            keys += self._adopt(absent_files, {text_hash for _, text_hash in hashed})
            unknown, gone = self._compare_file(file, hashed, keys)
            statements += unknown
            vanished += gone
        for key in absent_files:
            if (state := self._states.get(key)) and state.learned:
                vanished += [] if state.declined else self._by_key[key]
                self._plan.states[key] = None
        offered = any(file.entries for file in self._files.files) or self._plan.unchanged
        if not (offered or vanished or (statements and self._selection.take) or self._files.repository):
            raise Refused(
                "No rules were found in that file. Write each rule as a bullet or a sentence of its own."
            )
        statements, vanished = self._follow_moves(statements, vanished)
        for statement in self._follow_edits(self._not_stored(statements, vanished), vanished):
            self._settle(statement)
        changed = [*self._plan.remove, *(memory for memory, _ in self._plan.edit)]
        self._plan.before = {memory.number: self._rows[memory.number] for memory in changed}
        return self._plan

    def _absent_files(self) -> dict[str, set[str]]:
        """The files that were imported earlier and are not in this import, with their rules' hashes."""
        if not self._files.repository:
            return {}
        here = {key for file in self._files.files for key in (file.key, *file.former_keys)}
        absent_files = {}
        for key in sorted({*self._by_key, *self._states} - here - self._files.unreadable):
            if key.startswith(place_of(self._files.repository) + self._files.location):
                state = self._states.get(key, FileState())
                hashes = {stored.text_hash for stored in self._by_key[key] if stored.text_hash}
                absent_files[key] = hashes | state.declined_rules | state.passed_over
        return absent_files

    def _adopt(self, absent_files: dict[str, set[str]], hashes: set[str]) -> list[str]:
        """A file with most of the rules of one that is gone is that file, renamed or imported elsewhere."""
        adopted = [key for key, had in absent_files.items() if len(had & hashes) * 2 > len(had)]
        for key in adopted:
            del absent_files[key]
        return adopted

    def _compare_file(
        self, file: ImportFile, hashed: list[tuple[Entry, str]], keys: list[str]
    ) -> tuple[list[_Statement], list[_Stored]]:
        """The file's statements that no memory follows, and the memories whose statement has left it."""
        before = next((self._states[key] for key in keys if key in self._states), FileState())
        chosen = self._selection
        # Importing a file by name is asking for it.
        if file.name in chosen.take or (before.declined and not self._files.repository):
            before = before.model_copy(update={"declined": False, "declined_rules": set()})
        declined = before.declined or file.name in chosen.leave_out
        if file.key:
            learned = before.learned or bool(self._files.repository)
            self._plan.states |= dict.fromkeys(keys)
            self._plan.states[file.key] = FileState(name=file.name, learned=learned, declined=declined)
        followed: dict[str | None, list[_Stored]] = defaultdict(list)
        for stored in (stored for key in keys for stored in self._by_key[key]):
            followed[stored.text_hash].append(stored)
        unknown = []
        for entry, text_hash in hashed:
            if alike := followed.get(text_hash):
                same = next((each for each in alike if each.memory.scope == entry.draft.scope), alike[0])
                alike.remove(same)
                self._keep(same, entry, file.key, frozen=declined)
                continue
            why = self._why_left_out(entry, text_hash, before) or (DECLINED if declined else None)
            is_new = text_hash not in before.passed_over and text_hash not in before.declined_rules
            judged = entry if why == entry.left_out else replace(entry, left_out=why)
            unknown.append(_Statement(judged, text_hash, file.key, is_new))
            if is_new and not declined:
                self._plan.unjudged.add(entry.id)
        return unknown, [] if declined else [stored for alike in followed.values() for stored in alike]

    def _why_left_out(self, entry: Entry, text_hash: str, before: FileState) -> str | None:
        if entry.id in self._selection.take:
            return None
        if entry.id in self._selection.leave_out or text_hash in before.declined_rules:
            return DECLINED
        return entry.left_out or (_PASSED_OVER if self._syncing and text_hash in before.passed_over else None)

    def _keep(self, stored: _Stored, entry: Entry, key: str | None, *, frozen: bool = False) -> None:
        """A stored rule that is still in its file stays, even if it would not be offered today."""
        memory, scope = stored.memory, entry.draft.scope
        moved = (memory.scope.paths, memory.scope.language) != (scope.paths, scope.language)
        blocked = memory.check and scope.language not in (None, memory.check.language)
        theirs = memory.number in self._rescoped or blocked or entry.id in self._selection.leave_out
        if moved and not (frozen or theirs or self._is_reworded(stored)):
            self._edit(memory, entry, key)
            return
        self._plan.unchanged += 1
        if (stored.key, memory.source) != (key, entry.draft.source):
            self._plan.relink.append((memory, key, entry.draft.source))

    def _edit(self, memory: Memory, entry: Entry, key: str | None) -> None:
        if memory.number in self._rescoped:
            entry = replace(entry, draft=replace(entry.draft, scope=memory.scope))
        self._plan.edit.append((memory, replace(entry, key=key)))

    def _is_reworded(self, stored: _Stored) -> bool:
        return wording_hash(self._db, stored.memory.text) != stored.text_hash

    def _follow_moves(
        self, statements: list[_Statement], vanished: list[_Stored]
    ) -> tuple[list[_Statement], list[_Stored]]:
        """A rule that moved to another file of the same repository is still the same memory."""
        left_their_file = {(each.text_hash, each.memory.scope.repo): each for each in vanished}
        unknown, moved = [], set()
        for each in statements:
            wanted = each.key and each.entry.left_out != DECLINED
            if wanted and (
                stored := left_their_file.pop((each.text_hash, each.entry.draft.scope.repo), None)
            ):
                self._keep(stored, each.entry, each.key)
                moved.add(stored.memory.id)
            else:
                unknown.append(each)
        return unknown, [stored for stored in vanished if stored.memory.id not in moved]

    def _not_stored(self, statements: list[_Statement], vanished: list[_Stored]) -> list[_Statement]:
        leaving = {stored.memory.id for stored in vanished}
        scopes = {memory.id: entry.draft.scope for memory, entry in self._plan.edit}
        exact: set[tuple[str, str, Scope]] = set()
        in_force: set[tuple[str, Scope]] = set()
        for stored in (each for each in self._stored if each.memory.id not in leaving):
            memory, scope = stored.memory, scopes.get(stored.memory.id, stored.memory.scope)
            exact.update((text_hash, memory.type, scope) for text_hash in stored.hashes)
            if memory.guides and memory.type != "exception":
                in_force.add((stored.hashes[-1], scope))
        gone, seen, fresh = Forgotten(self._db), set(), []
        wider = {scope: _covering(scope) for scope in {each.entry.draft.scope for each in statements}}
        for each in statements:
            entry, draft = each.entry, each.entry.draft
            # An export may hold two memories that read alike. Their ids tell them apart.
            identity = (each.text_hash, draft.type, draft.scope, exported_number(entry))
            covered = (
                each.key
                and not entry.exported
                and any((each.text_hash, scope) in in_force for scope in wider[draft.scope])
            )
            exported = (
                entry.exported and (entry.exported.repo, wording(entry.exported.written)) in self._exported
            )
            if entry.left_out:
                fresh.append(each)
            elif identity in seen or identity[:3] in exact or covered or exported:
                self._plan.unchanged += 1
            elif gone.bars_import(draft.text, draft.scope.conversation):
                self._plan.forgotten += 1
            else:
                fresh.append(each)
                seen.add(identity)
                in_force.add((each.text_hash, draft.scope))
        return fresh

    def _follow_edits(self, statements: list[_Statement], vanished: list[_Stored]) -> list[_Statement]:
        """A rule that left was edited if a new one reads much like it. Returns the statements left over."""
        # What a person has reworded, pinned or given a check here is no longer the file's to change.
        old = []
        for each in vanished:
            if each.memory.pinned or each.memory.check or self._is_reworded(each):
                self._release(each.memory)
            else:
                old.append(each)
        new = [
            each
            for each in statements
            if each.key and (each.is_new or each.entry.left_out in (None, DECLINED))
        ]
        pairs = pair_rewordings([each.memory.text for each in old], [each.entry.draft.text for each in new])
        used = set()
        for at, stored in enumerate(old):
            match = new[pairs[at]] if at in pairs else None
            if (match and match.entry.draft.scope.repo == stored.memory.scope.repo) or (
                match and stored.memory.number in self._rescoped
            ):
                if match.entry.left_out != DECLINED:
                    self._edit(stored.memory, match.entry, match.key)
                    used.add(id(match))
            elif stored.memory.id in self._selection.leave_out:
                self._plan.relink.append((stored.memory, None, stored.memory.source))
            else:
                self._plan.remove.append(stored.memory)
        return [each for each in statements if id(each) not in used]

    def _release(self, memory: Memory) -> None:
        """Cuts its tie to the file, so that from now on it is treated as a rule that a person taught."""
        self._plan.relink.append((memory, None, memory.source))
        self._plan.notes.append(
            f"{memory.id} has left its file, but stays, since someone reworded or pinned it or gave it a "
            "check. Forget it if it no longer holds."
        )

    def _settle(self, statement: _Statement) -> None:
        entry = statement.entry
        if not entry.left_out:
            self._plan.add.append(replace(entry, key=statement.key))
            return
        self._plan.left_out.append(entry)
        if state := self._plan.states.get(statement.key or ""):
            (state.declined_rules if entry.left_out == DECLINED else state.passed_over).add(
                statement.text_hash
            )


def _covering(scope: Scope) -> set[Scope]:
    """The scopes from which a rule already reaches everywhere that this one does."""
    choices = product(
        (None, scope.repo), ((), scope.paths), (None, scope.language), (None, scope.conversation)
    )
    return {Scope(*choice) for choice in choices}
