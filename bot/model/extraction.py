"""Finding the answer in a reply from a server that does not enforce the schema."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T", bound=BaseModel)

_LANDMARK = re.compile(r'<(?P<closes>/?)think(?:ing)?>|\{(?=\s*"(?P<key>[^"\n]{0,80})")')
_DECODER = json.JSONDecoder()


def extract(text: str, reply_type: type[T], keys: Collection[str]) -> T | None:
    """The reply, bare or amid reasoning, fences and prose. `keys` are the schema's top-level properties."""
    with suppress(ValidationError):
        return reply_type.model_validate_json(text)
    # Prose may quote an empty example beside the answer, and to take that would hide findings.
    with suppress(ValidationError):
        return reply_type.model_validate_json(max(_answers(text, keys), key=len, default=""))
    return None


def _answers(text: str, keys: Collection[str]) -> list[str]:
    """The objects with one of `keys` that follow all reasoning, or none if one of them is broken."""
    answers: list[str] = []
    thinking = broken = False
    position = 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["closes"]:
            # Some chat templates open the block themselves, so a closing tag needs no opening one.
            answers, thinking, broken = [], False, False
        elif mark["key"] is None:
            thinking = thinking or not text[: mark.start()].strip()
        else:
            try:
                # Stepping over a whole object also steps over any tag that its strings quote.
                found, position = _DECODER.raw_decode(text, mark.start())
            except (ValueError, RecursionError):
                broken = broken or mark["key"] in keys
            else:
                if any(key in found for key in keys):
                    answers.append(text[mark.start() : position])
    return [] if thinking or broken else answers
