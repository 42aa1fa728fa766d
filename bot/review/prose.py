"""A change's title, description and commit messages, as one more file that a finding can quote."""

from collections.abc import Sequence
from dataclasses import replace

from bot.diffs.types import FileDiff, Hunk, Line
from bot.memory.records import Memory
from bot.review.findings import Finding, Spotted, short_hash, squeeze
from bot.review.work import FileWork, Work


class Prose(FileWork):
    is_prose = True

    def __init__(self, parts: Sequence[tuple[str, str]], code: Sequence[FileWork]) -> None:
        """`parts` pairs each line with what it is a line of."""
        super().__init__(FileDiff(None, None, (Hunk(tuple(Line("+", text, None) for _, text in parts)),)))
        self.parts = [part for part, _ in parts]
        self._code = code

    def under(self, memory: Memory) -> bool:
        """A rule for a folder speaks of the title of any change to that folder."""
        return any(each.under(memory) for each in self._code)

    def spot(self, finding: Finding, at: int, span: range | None = None) -> Spotted:
        spotted = super().spot(finding, at)
        place = short_hash(self.parts[at], squeeze(self.lines[at].text))
        found = replace(spotted.finding, part=self.parts[at], place=place, near="", aliases=())
        return replace(spotted, finding=found)


def add_prose(work: Work) -> None:
    texts = [
        ("title", work.review.title),
        ("description", work.description),
        *(("commit message", message) for message in work.commit_messages),
    ]
    parts = [(part, line) for part, text in texts for line in (text or "").split("\n") if line.strip()]
    if parts and work.model and work.readable:
        work.files.append(Prose(parts, work.readable))
