"""Grouping the comments that make the same point in different pull requests."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.learn.mining.comments import Remark, prose
from bot.memory.search.words import terms
from bot.memory.words import count

Matrix = NDArray[np.float32]

SAME_POINT = 0.32
"""The likeness at which two comments make the same point. Chosen by `benchmarks/grouping.py --tune`."""
_USUAL_CORPUS = 200
"""Added to the number of texts. Else, among a few comments, the words of a repeated point look common."""


def likeness(texts: Sequence[str]) -> Matrix:
    """For each pair, the cosine between their sets of terms, in which a rare term weighs more."""
    places = defaultdict(list)
    for place, text in enumerate(texts):
        for term in set(terms(text)):
            places[term].append(place)
    shared = np.zeros((len(texts), len(texts)), dtype=np.float32)
    for holders in places.values():
        shared[np.ix_(holders, holders)] += math.log(1 + (len(texts) + _USUAL_CORPUS) / len(holders))
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1e-9))
    shared /= np.outer(lengths, lengths)
    return shared


@dataclass(frozen=True, slots=True)
class Point:
    remarks: tuple[Remark, ...]
    """The clearest first."""

    @property
    def pulls(self) -> int:
        return len({remark.pull for remark in self.remarks})

    @property
    def people(self) -> int:
        return len({remark.author for remark in self.remarks})

    @property
    def acted_on(self) -> int:
        return len({remark.pull for remark in self.remarks if remark.acted_on})

    @property
    def is_request(self) -> bool:
        """Without a model, what tells a request from praise: its grammar, or that it keeps being acted on."""
        flat = all(remark.text[-1].isalnum() or remark.text[-1] in ".`" for remark in self.remarks)
        asking = sum(remark.asks_for_change for remark in self.remarks)
        return asking * 3 >= len(self.remarks) or (flat and self.acted_on == self.pulls > 2)

    def support(self) -> str:
        """A point counts once for each pull request, however many lines it was made on."""
        asked = f"asked for {self.pulls:,} times, by {count(self.people, 'person', 'people')}"
        return f"{asked}; acted on {count(self.acted_on, 'time')}" if self.acted_on else asked


def clusters(scores: Matrix, least: float) -> list[list[int]]:
    """Joins two clusters only if they are alike on average, so that no chain of neighbours forms one."""
    home = {place: [place] for place in range(len(scores))}
    rows, columns = np.nonzero(np.triu(scores >= least, 1))
    for edge in np.argsort(-scores[rows, columns], kind="stable"):
        one, other = home[int(rows[edge])], home[int(columns[edge])]
        if one is not other and scores[np.ix_(one, other)].mean() >= least:
            one += other
            home |= dict.fromkeys(other, one)
    return [members for place, members in home.items() if len(members) > 1 and members[0] == place]


def points(remarks: Sequence[Remark]) -> list[Point]:
    """Those raised in two pull requests or more, the most acted on first."""
    found, scores = [], likeness([prose(remark.text) for remark in remarks])
    for members in clusters(scores, SAME_POINT):
        typical = dict(zip(members, scores[np.ix_(members, members)].mean(axis=1), strict=True))
        members.sort(key=lambda at: _clarity(remarks[at], float(typical[at])), reverse=True)
        found.append(Point(tuple(remarks[at] for at in members)))
    repeated = (point for point in found if point.pulls > 1)
    return sorted(repeated, key=lambda point: (point.acted_on, point.pulls, point.people), reverse=True)


def _clarity(remark: Remark, typical: float) -> tuple[bool, bool, bool, float]:
    # One that ends in a colon leans on the code that followed it.
    whole = not (remark.is_cut or remark.text.endswith(":"))
    return whole, remark.asks_for_change, not remark.is_question, typical + 0.05 * remark.acted_on
