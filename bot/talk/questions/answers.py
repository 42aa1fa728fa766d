"""An answer, and the few words of ours that go with it in Slack and in the terminal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.memory.actors import name_of
from bot.memory.filters import OTHER, TEAM, Filters, area_of
from bot.memory.markdown_export import group_name, in_groups
from bot.memory.records import Memory
from bot.memory.usage import Tallies, UseCounts
from bot.memory.words import count, first_few
from bot.watch.status import PullStatus

# A list that is too long to read, summed up by repository and area.


_MOST_CITED = 5


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    size: int
    filters: Filters
    """Lists exactly this part."""
    areas: tuple["Part", ...] = ()


@dataclass(frozen=True, slots=True)
class Overview:
    repos: tuple[Part, ...]
    """The channel's, then the whole team's, then the rest by size."""
    most_cited: tuple[Memory, ...]
    authors: tuple[tuple[str, int], ...]


def summarise(memories: Sequence[Memory], filters: Filters, used: Tallies, home: str | None) -> Overview:
    groups: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        groups[memory.scope.repo or TEAM].append(memory)
    order = sorted(groups, key=lambda repo: (repo != home, repo != TEAM, -len(groups[repo]), repo))
    cited = [memory for memory in memories if memory.id in used and used[memory.id].cited]
    return Overview(
        tuple(_repo(groups[repo], replace(filters, only=repo, repo=None)) for repo in order),
        tuple(sorted(cited, key=lambda memory: -used[memory.id].cited)[:_MOST_CITED]),
        tuple(Counter(name_of(memory.said_by or memory.author) for memory in memories).most_common()),
    )


def _repo(memories: Sequence[Memory], filters: Filters) -> Part:
    sizes = Counter(map(area_of, memories))
    order = sorted(sizes, key=lambda area: (area == OTHER, -sizes[area], area))
    areas = tuple(Part(area, sizes[area], replace(filters, area=area)) for area in order)
    return Part(group_name(memories[0]), len(memories), filters, areas)


LONGEST_LIST = 40
"""A longer answer is summed up, or cut short, and says so."""


@dataclass(frozen=True, slots=True)
class Answer:
    memories: tuple[Memory, ...]
    """Every one, even when there is an overview."""
    filters: Filters = field(default_factory=Filters)
    listing: bool = False
    degraded: bool = False
    words_alone: bool = False
    home: str | None = None
    """The repository that was preferred."""
    overview: Overview | None = None
    used: Tallies = field(default_factory=dict)
    wants_reason: bool = False
    pulls: Sequence[PullStatus] | None = None
    """For a question about what is blocked: the open pull requests that it is about."""

    @property
    def narrowed(self) -> str | None:
        return self.filters.describe()

    @property
    def grouped(self) -> bool:
        """Whether to show it by repository. Otherwise its order means something."""
        return self.listing and not (self.filters.order or self.filters.path)

    def in_order(self) -> Sequence[Memory]:
        if not self.grouped:
            return self.memories
        return sorted(in_groups(self.memories), key=lambda m: bool(self.home) and m.scope.repo != self.home)

    def reason(self, memory: Memory) -> str | None:
        if memory.rationale:
            return f"Why: {memory.rationale}"
        return "No reason was recorded." if self.wants_reason else None

    def use_words(self, memory: Memory) -> str | None:
        """The count that put it in this list."""
        tally = self.used.get(memory.id, UseCounts())
        words = {
            "cited": f"Cited {count(tally.cited, 'time')}",
            "recalled": f"Recalled {count(tally.recalled, 'time')}",
            "rejected": f"{count(tally.rejected, 'finding')} citing it rejected since it was last confirmed",
            "hidden": f"{count(tally.hidden, 'finding')} hidden since it was last confirmed",
        }
        return words.get("cited" if self.overview else self.filters.order or "")


def blocked_lines(pulls: Sequence[PullStatus]) -> list[tuple[PullStatus | None, str]]:
    """A count, then each pull request whose status does not pass, with why."""
    blocked = [pull for pull in pulls if pull.state in ("failure", "error")]
    counted = f"{len(blocked) or 'None'} of {count(len(pulls), 'open pull request')} that I watch"
    lines: list[tuple[PullStatus | None, str]] = [
        (
            None,
            f"{counted} {'are' if blocked[1:] else 'is'} blocked."
            if pulls
            else "I watch no such open pull request.",
        )
    ]
    for pull in blocked[:LONGEST_LIST]:
        causes = first_few([f"{f.id} ({f.severity} {f.kind}, {f.where})" for f in pull.blocking])
        lines.append((pull, f"{pull.words}. {causes}".strip()))
    return lines


def answer_heading(answer: Answer) -> str:
    if answer.pulls is not None:
        return "\n".join(
            f"{pull.link.label}: {why}" if pull else why for pull, why in blocked_lines(answer.pulls)
        )
    found, about = len(answer.memories), f" ({answer.narrowed})" if answer.narrowed else ""
    if answer.degraded:
        unsure = f"I cannot tell what is stored on that{about}. Try again shortly."
        return f"Memory search is down. {f'These match your words{about}:' if found else unsure}"
    if not found and answer.listing and answer.filters.by_use:
        return f"No memory qualifies so far{about}."
    if not found:
        hint = " Only words were matched, so other words may find more." * answer.words_alone
        return f"I have nothing stored{'' if answer.listing else ' on that'}{about}.{hint}"
    if answer.listing:
        stored = f"{count(found, 'memory', 'memories')} stored{about}"
        return f"{stored}. This is an overview, not the whole list." if answer.overview else f"{stored}:"
    if answer.home and answer.memories[0].scope.repo not in (None, answer.home):
        return f"Nothing on that for {answer.home}. From other repositories{about}:"
    return f"From the team's memory{about}:"


def authors_line(overview: Overview, most: int = 5) -> str:
    named = ", ".join(f"{name} ({number:,})" for name, number in overview.authors[:most])
    others = len(overview.authors) - most
    return f"Taught by {named}" + (f" and {count(others, 'other')}" if others > 0 else "")
