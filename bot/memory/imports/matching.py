"""Pairing the rules that left a file with the new ones that read much like them, in near-linear time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

_STILL_THE_SAME_RULE = 0.6
_RAREST = 8
_MOST_HOLDERS = 30
_CANDIDATES_BY_ROUND = (1, 3, 3)
# Chinese and Japanese put no spaces between words, so each character stands for one.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")

_Words = dict[int, list[str]]


def pair_rewordings(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Positions in `new`, by position in `old`. The closest pairs are made first."""
    if not (old and new):
        return {}
    before, after = ({at: _WORD.findall(text.lower()) for at, text in enumerate(each)} for each in (old, new))
    pairs: dict[int, int] = {}
    for most in _CANDIDATES_BY_ROUND:
        scored = [
            (-_likeness(before[a], after[b]), abs(a - b), a, b) for a, b in _candidates(before, after, most)
        ]
        for likeness, _distance, a, b in sorted(scored):
            if -likeness >= _STILL_THE_SAME_RULE and a in before and b in after:
                pairs[a] = b
                del before[a], after[b]
    return pairs


def _features(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _candidates(before: _Words, after: _Words, most: int) -> Iterator[tuple[int, int]]:
    """For each old rule: the new ones that share its rarest words, and the one that took its place."""
    holders: dict[str, list[int]] = defaultdict(list)
    for at, words in after.items():
        for feature in _features(words):
            holders[feature].append(at)
    in_order = list(after)
    for rank, (at, words) in enumerate(before.items()):
        shared = sorted(filter(None, map(holders.get, _features(words))), key=len)[:_RAREST]
        telling = [each for each in shared if len(each) <= _MOST_HOLDERS] or [
            each[:_MOST_HOLDERS] for each in shared[:2]
        ]
        votes = Counter(chain.from_iterable(telling)).most_common(most)
        yield from ((at, other) for other in {*(other for other, _ in votes), *in_order[rank : rank + 1]})


def _likeness(first: list[str], second: list[str]) -> float:
    """The share of words in their longest common subsequence, by Hyyrö's bit-vector method."""
    places: dict[str, int] = {}
    for at, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << at
    row = ones = (1 << len(first)) - 1
    for word in second:
        if matches := row & places.get(word, 0):
            row = ((row + matches) | (row - matches)) & ones
    return 2 * (len(first) - row.bit_count()) / (len(first) + len(second) or 1)
