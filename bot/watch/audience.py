"""A finding as the readers of a pull request may see it.

`memory/audience.py` takes quotations out of everything that is posted. A rewording can be told only here,
where it is known which memories the model was given.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.forges.links import Link
from bot.memory.audience import Clearance, for_pull
from bot.memory.quoting import HAN, quotations
from bot.memory.search.words import terms
from bot.review.findings import Finding
from bot.review.report import Review
from bot.services import Services

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_HAN_RUN = re.compile(f"([{HAN}]+)")
_TELLING_TERMS = 3
"""A sentence needs this many words of a memory that it does not cite, and half of either, to be about it."""


@dataclass(frozen=True, slots=True)
class Audience(Clearance):
    def rests_on_hidden(self, finding: Finding) -> bool:
        return any(key not in self.visible for key in finding.memory_ids)

    def finding(self, finding: Finding, review: Review) -> Finding:
        """With only what may be shown. An empty message means that nothing of it may."""
        shown = replace(finding, lesson=None, memory_ids=tuple(filter(self.visible.get, finding.memory_ids)))
        message = (
            self.prose(finding.message, finding, review) if finding.origin == "model" else finding.message
        )
        if finding.rule in finding.memory_ids:
            if finding.rule not in self.visible:
                return replace(shown, message="", suggestion=None, replacement=None)
            # A check's message is its rule, as it was worded at the time.
            message = self.visible[finding.rule].text if finding.origin == "check" else message
        # A check that the model agreed with may have taken its fix from the model.
        suggestion = finding.suggestion and self.prose(finding.suggestion, finding, review)
        fix = self.code(finding.replacement, finding, review)
        return replace(shown, message=message, suggestion=suggestion, replacement=fix)

    def prose(self, text: str, finding: Finding, review: Review) -> str:
        """A model's words, less each sentence that quotes or rewords a hidden memory."""
        kept = (part for part in _SENTENCE_END.split(text) if part and self.code(part, finding, review))
        return re.sub(r"\bM\d+\b", lambda m: m[0] if m[0] in self.visible else "a team rule", " ".join(kept))

    def code(self, text: str | None, finding: Finding, review: Review) -> str | None:
        """None if it quotes or rewords a hidden memory."""
        # What the line and the visible rules say is no secret.
        known = [f"{finding.quote} {finding.path} {finding.kind}"]
        known += [self.visible[key].text for key in finding.memory_ids if key in self.visible]
        said = _terms(text or "") - _terms(" ".join(known))
        for key in {*review.report.recalled, *finding.memory_ids}:
            is_source = key in finding.memory_ids
            for wording in self.hidden.get(key, ()):
                stored = _terms(wording)
                enough = 1 if is_source else max(_TELLING_TERMS, min(len(said), len(stored)) / 2)
                if len(said & stored) >= enough or quotations(text or "", [wording], known):
                    return None
        return text


def _terms(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, and most of their words are two characters."""
    parts = _HAN_RUN.split(text)
    return {*terms(" ".join(parts[::2])), *(a + b for run in parts[1::2] for a, b in pairwise(run))}


async def of_watched(services: Services, link: Link | None) -> Audience:
    """For a repository that is not watched, or with no link, nothing is visible."""
    readers = await for_pull(services, link)
    return Audience(readers.visible, readers.hidden, readers.is_public)
