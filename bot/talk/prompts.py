"""Asking the model in a conversation, where a person is waiting."""

import asyncio
import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from bot.caller import Caller
from bot.errors import PrecedentError

_log = logging.getLogger(__name__)
_Reply = TypeVar("_Reply", bound=BaseModel)
_PATIENCE_SECONDS = 4
_CHARACTERS_PER_TOKEN = 3
_MOST_TOKENS = 16_000


@dataclass(frozen=True, slots=True)
class Prompt(Generic[_Reply]):
    instructions: str
    schema: dict[str, Any]
    reply_type: type[_Reply]
    max_output: int
    seconds: float

    async def ask(self, caller: Caller, repo: str | None, facts: Mapping[str, object]) -> _Reply | None:
        """None with no model, or if it fails or is slow. As JSON, nobody's words can pose as the prompt."""
        if (model := caller.services.model) is None:
            return None
        try:
            async with asyncio.timeout(self.seconds):
                reply = await model.ask(
                    system=self.instructions,
                    user=json.dumps(
                        {key: v for key, v in facts.items() if v or v is False}, ensure_ascii=False
                    ),
                    schema=self.schema,
                    reply_type=self.reply_type,
                    max_output=self.max_output,
                    patience=_PATIENCE_SECONDS,
                    effort="low",
                    priority="conversation",
                    use="talk",
                    repo=repo,
                )
        except (PrecedentError, TimeoutError) as error:
            _log.warning("answering without the model: %s", str(error) or "it was too slow")
            return None
        return reply.value

    async def room(self, caller: Caller) -> int:
        """How many characters of facts one request can hold, leaving some of a small plan's minute."""
        limit = await caller.services.model.request_limit() if caller.services.model else 0
        tokens = min(limit * 3 // 4, _MOST_TOKENS) - self.max_output
        return max(tokens * _CHARACTERS_PER_TOKEN - len(self.instructions), 2000)


def quoted(words: str | None, text: str) -> str | None:
    """The person's own spelling of these words, if they said them."""
    pattern = r"\s+".join(map(re.escape, (words or "").strip(' ."“”').split()))
    found = re.search(pattern, text, re.IGNORECASE) if re.search(r"\w", words or "") else None
    return found[0] if found else None
