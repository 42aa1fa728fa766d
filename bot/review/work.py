"""The one value that a review's stages read and add to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from bot.diffs.types import FileDiff
from bot.memory.records import Memory
from bot.memory.search.recall import Recall
from bot.review.context.gather import ContextSnippet
from bot.review.findings import FileView, Finding, Spotted
from bot.review.report import Review


class FileWork(FileView):
    is_prose = False
    """True for the one that stands for the title, the description and the commit messages."""

    def __init__(self, file: FileDiff) -> None:
        super().__init__(file)
        self.source: str | None = None
        """The whole file after the change, where the repository could be read."""
        self.context: Sequence[Sequence[ContextSnippet]] = [()] * len(file.hunks)
        """For each hunk."""
        self.brief: str | None = None
        """How it was shortened, if it is a large file that was deleted."""
        self.recalled: tuple[Memory, ...] = ()
        """Those of the review's chosen memories that cover it, best first."""
        self.shown: list[frozenset[str]] = []
        """For each piece of it that a reply covers, the memories that it was read against."""
        self.known: Sequence[Finding] = ()
        """Open findings of earlier reviews, which the model is told not to raise anew."""
        self.cached = False
        """Whether an earlier reply covers some of it."""
        self.enforcers: list[Memory] = []
        self.checked: list[Spotted] = []
        self.modelled: list[Spotted] = []
        self.findings: list[Finding] = []
        self.unread: str | None = None
        """Why the model did not read all of it."""

    def under(self, memory: Memory) -> bool:
        return memory.scope.covers_file(self.file.path, self.file.language)


@dataclass(slots=True)
class Work:
    review: Review
    description: str | None
    commit_messages: Sequence[str]
    files: list[FileWork]
    memories: Mapping[str, Memory]
    """Those whose scope covers the review, by id."""
    model: str | None
    rule_tokens: int = 6000
    excused: Mapping[str, Finding] = field(default_factory=dict)
    """For each exception, the finding that it was said of."""
    recall: Recall = field(default_factory=Recall)
    diff_alone: str | None = None
    """Why the repository could not be read."""
    dropped: int = 0
    model_failed: bool = False
    resume_at: datetime | None = None

    @property
    def readable(self) -> list[FileWork]:
        return [each for each in self.files if each.file.hunks and not (each.file.skipped or each.is_prose)]
