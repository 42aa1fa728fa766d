"""Reading what `precedent review` was given."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bot.cli.display import show_review
from bot.cli.terminal import Terminal
from bot.clock import Clock
from bot.diffs.read import read_limited
from bot.errors import PrecedentError, Refused
from bot.redact import redact
from bot.repos.clone import Clone, LocalChange
from bot.review.report import Report, Review, ReviewRequest
from bot.review.sources import Paste, read_change, read_file, read_paste

_LINK = re.compile(r"://|/.*[#!]\d+$|^[\w-]+(\.[\w-]+)+/.*/(pull|commit|compare|merge_requests)/")
_RANGE = re.compile(r"(?:\S*[^\s./])?\.\.\.?(?:[^\s./]\S*)?")
_STDIN = "standard input"


@dataclass(frozen=True, slots=True)
class Unusable:
    label: str
    reason: str

    def refusal(self, request: ReviewRequest) -> Review:
        report = Report(memory="on" if request.use_memory else "off")
        return Review(
            number=0,
            request=request,
            label=self.label,
            created_at=Clock().now(),
            report=report,
            status="refused",
            error=self.reason,
        )

    def report(self, terminal: Terminal, request: ReviewRequest) -> Review:
        review = self.refusal(request)
        show_review(terminal, review, {})
        return review


Source = Paste | Unusable | str
"""A string is a link, which only the configured forges can judge."""


def read_from_git(label: str, change: Callable[[Clone], LocalChange]) -> Source:
    try:
        found = change(Clone.open())
        return read_change(found, f"{label} on {found.base[:7]}" if found.base and not found.sha else label)
    except PrecedentError as error:
        return Unusable(redact(label), str(error))


async def read_source(name: str) -> Source:
    if _LINK.search(name) and not os.path.lexists(name):
        return name
    if _RANGE.fullmatch(name) and not os.path.lexists(name):
        return read_from_git(name, lambda clone: clone.between(name))
    try:
        if name != "-":
            return await read_file(Path(name), name)
        if sys.stdin is None or sys.stdin.isatty():
            raise Refused("Nothing is piped in. Try `git diff | precedent review -`.")
        return await read_paste(read_limited(sys.stdin.buffer), _STDIN)
    except Refused as error:
        return Unusable(_STDIN if name == "-" else redact(name), str(error))
