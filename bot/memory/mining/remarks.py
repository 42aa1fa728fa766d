"""Which review comments can make a point, told from their structure."""

import re
from datetime import datetime

from pydantic import BaseModel

from bot.forges.types import PostedComment
from bot.memory.guidelines.rule_words import states_a_rule
from bot.memory.search.words import terms

_LONGEST = 600
_NOT_PROSE = re.compile(r"(?ms)^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)|<!--.*?-->|^ *>[^\n]*|!\[[^\]]*\]\([^)]*\)")
_SUGGESTION = re.compile(r"(?m)^ *`{3,}suggestion")
# A tool that posts with a person's token signs its comments with a hidden marker, as Precedent does.
_MARKER = re.compile(r"<!--.*?-->", re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?？])(?<!e\.g\.)(?<!i\.e\.)\s+")


class Remark(BaseModel):
    """A person's comment that opened a thread on a diff. It is stored, so new fields need defaults."""

    id: str
    pull: str
    author: str
    text: str
    """Redacted, and without quoted replies or blocks of code."""
    url: str
    at: datetime
    path: str | None = None
    acted_on: bool = False
    suggests: bool = False
    """Whether it came with replacement code."""
    proposal: int | None = None
    passed_over: bool = False
    """Whether the model found no rule in the group that it was in."""

    @property
    def is_question(self) -> bool:
        return not any(len(terms(each)) > 1 for each in self._statements) and "?" in self.text

    @property
    def asks_for_change(self) -> bool:
        return self.suggests or any(map(states_a_rule, self._statements))

    @property
    def is_cut(self) -> bool:
        return len(self.text) >= _LONGEST

    @property
    def _statements(self) -> list[str]:
        sentences = _SENTENCE_END.split(re.sub(r"`[^`]*`", "code", self.text))
        return [each for each in sentences if not re.search(r"[?？]\W*$", each)]


def remark_of(comment: PostedComment) -> Remark | None:
    """None for a bot, a reply, and a comment with too few words to say anything."""
    if comment.author.is_bot or comment.reply_to or _MARKER.search(comment.body[:20_000]):
        return None
    text = " ".join(_NOT_PROSE.sub(" ", comment.body[:20_000]).replace("\0", " ").split())
    if len(terms(prose(text))) < 2:
        return None
    return Remark(
        id=comment.id,
        pull=comment.link.ref,
        author=comment.author.login or "someone",
        text=text[:_LONGEST].encode(errors="replace").decode(),
        url=comment.url,
        at=comment.created_at,
        path=comment.path,
        acted_on=bool(comment.acted_on),
        suggests=bool(_SUGGESTION.search(comment.body)),
    )


def prose(text: str) -> str:
    """Without the addresses and mentions, which make unrelated comments look alike."""
    return re.sub(r"https?://\S+|(?<![\w`])@[\w-]+", " ", text)
