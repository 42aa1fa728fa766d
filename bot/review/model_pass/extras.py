"""What goes into a request beside its code: the description, rules, related changes and context."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from bot.review.model_pass import prompt
from bot.review.model_pass.batches import Batch, Piece, cost
from bot.review.model_pass.rules import Rules, in_turn
from bot.review.work import FileWork, Work

_RULE_SHARE = 0.36
_RULES_ON_A_SMALL_PLAN = 1500
"""Tokens: about 25 rules."""
_ELSEWHERE_SHARE = 0.1
_KNOWN_SHARE = 0.1
_CONTEXT_SHARE = 0.3
_LEAST_ABOUT, _MOST_ABOUT = 800, 6000

_NAME = re.compile(r"\w{4,}")
_RARE = 6
"""A name that is on more lines than this does not tell which of them belong together."""
_LINES_OF_A_NAMED_FILE = 15
_NAMED_FILE_WEIGHT = _RARE * 10
"""As much as sharing a name of ten letters that no other line has."""


def about_change(work: Work, pieces: Sequence[Piece], code: int, room: int) -> list[str]:
    """The same for every request of a review. `code` is the tokens in `pieces`, and `room` what one holds."""
    characters = min(max(_LEAST_ABOUT, room // 3, (room - code) * 2), _MOST_ABOUT)
    files = [each for each in work.files if not each.is_prose]
    paths = [f"{each.file.path} ({each.file.change})" for each in files if each.file.path]
    sent = {piece.target for piece in pieces}
    seen_whole = code <= room // 2 and all(each in sent and not each.cached for each in files)
    each_commit = max(characters // max(len(work.commit_messages), 1), 100)
    commits = [_cut(message.strip(), each_commit) for message in work.commit_messages]
    title = work.review.title
    return prompt.about_change(
        {
            "Title": title and _cut(title, 300),
            "Description": _cut(work.description or "", characters) if title or work.description else None,
            "Commit messages": _first(commits, 2 * characters) or None,
            "All changed files": None
            if seen_whole
            else ", ".join(_first(paths, max(characters, room))) or None,
        }
    )


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}… (cut short)"


def _first(items: Sequence[str], characters: int) -> list[str]:
    kept = [item for item in items if (characters := characters - len(item) - 2) >= 0]
    return kept if len(kept) == len(items) else [*kept, f"… (cut short: {len(items)} in all)"]


class Extras:
    """Shares out the room of one review's requests."""

    def __init__(self, work: Work, system: str) -> None:
        self._work, self._system, self._rules = work, system, Rules(work)
        wanted = {memory.id: memory for memory in in_turn(each.recalled for each in work.files)}
        self.rule_tokens = min(self._rules.cost(wanted.values()), work.rule_tokens)
        self._known_tokens = sum(cost(prompt.known_entry(f)) for each in work.files for f in each.known)

    def reserve(self, room: int, most_code: int, waiting: int) -> int:
        """What packing must leave free, with `waiting` tokens of code still to send."""
        rules, known = self._rule_room(room, most_code), self._known_tokens
        elsewhere = int(room * _ELSEWHERE_SHARE) if rules and waiting > room - rules else 0
        return rules + elsewhere + min(known, int(room * _KNOWN_SHARE))

    def add(self, batch: Batch, room: int, most_code: int, spare: int) -> None:
        """`spare` is what the review's ceiling can afford beyond the code."""
        rules = min(self._rule_room(room, most_code), room - batch.tokens)
        affordable = min(room, batch.tokens + max(spare, rules))
        for finding in (finding for target in batch.supplied for finding in target.known):
            if batch.tokens + (tokens := cost(prompt.known_entry(finding))) <= room - rules:
                batch.known.append(finding)
                batch.tokens += tokens
        if rules:
            self._add_elsewhere(batch, min(room - rules, batch.tokens + int(room * _ELSEWHERE_SHARE)))
        self._add_context(batch, affordable - rules)
        allowed = min(max(affordable - batch.tokens, rules), self._work.rule_tokens)
        batch.memories = self._rules.choose(batch.supplied, allowed)
        batch.tokens += self._rules.cost(batch.memories)
        batch.supplied = {target: list(filter(target.under, batch.memories)) for target in batch.supplied}

    def _rule_room(self, room: int, most_code: int) -> int:
        share = max(room - most_code, int(room * _RULE_SHARE), min(_RULES_ON_A_SMALL_PLAN, room // 2))
        return min(self.rule_tokens, share)

    def _add_context(self, batch: Batch, room: int) -> None:
        """Every hunk's most useful snippet comes first."""
        rest = len(self._system) + len(batch.text((), (), {}))
        share = rest * _CONTEXT_SHARE / (1 - _CONTEXT_SHARE)
        wanted = [(snippet, piece.target) for piece in batch.pieces for snippet in piece.context]
        for snippet, target in sorted(wanted, key=lambda each: each[0].kind != "enclosing"):
            text = prompt.context_lines(snippet)
            if snippet not in batch.context and len(text) < share and batch.tokens + cost(text) <= room:
                batch.context[snippet] = target
                batch.tokens += cost(text)
                share -= len(text) + 1

    def _add_elsewhere(self, batch: Batch, room: int) -> None:
        """A rule may ask for a companion change that is in another request, or was read at an earlier push.

        So add the changed lines that share a rare name with this code, and those of files that a rule names.
        """
        here = {(piece.target, at) for piece in batch.pieces for at in range(piece.start, piece.stop)}
        likeness = Counter[tuple[FileWork, int]]()
        for name in dict.fromkeys(name for target, at in here for name in _names(target, at)):
            if len(spots := self._holding[name]) > _RARE + len(here):
                continue
            if len(outside := [spot for spot in spots if spot not in here]) <= _RARE:
                likeness.update(dict.fromkeys(outside, (_RARE + 1 - len(outside)) * len(name)))
        said = " ".join({memory.text for target in batch.supplied for memory in target.recalled})
        words = set(re.findall(r"[\w-]+(?:\.\w+)*", said))
        for target in self._work.readable:
            path = PurePosixPath(target.file.path or "")
            if path.name in words or (path.stem.isupper() and path.stem.lower() in said.lower()):
                changed = [
                    at for at, line in enumerate(target.lines) if line.mark != " " and line.text.strip()
                ]
                spots = [(target, at) for at in changed if (target, at) not in here]
                likeness.update(dict.fromkeys(spots[:_LINES_OF_A_NAMED_FILE], _NAMED_FILE_WEIGHT))
        for target, at in sorted(likeness, key=lambda s: (-likeness[s], s[0].file.path or "", s[1])):
            tokens = cost(prompt.elsewhere_line(target.lines[at]))
            tokens += 0 if target in batch.elsewhere else cost(prompt.elsewhere_heading(target.file))
            if batch.tokens + tokens > room:
                return
            batch.elsewhere.setdefault(target, []).append(at)
            batch.tokens += tokens

    @cached_property
    def _holding(self) -> dict[str, list[tuple[FileWork, int]]]:
        """The changed lines that have each name."""
        holding = defaultdict(list)
        for target in self._work.readable:
            for at in range(len(target.lines)):
                for name in _names(target, at):
                    holding[name].append((target, at))
        return holding


def _names(target: FileWork, at: int) -> set[str]:
    """`max_rows`, `maxRows` and `MAX_ROWS` are one name."""
    line = target.lines[at]
    return set() if line.mark == " " else set(_NAME.findall(line.text[:300].lower().replace("_", "")))
