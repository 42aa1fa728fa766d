"""Asking the model in a conversation, where a person is waiting."""

import asyncio
import json
import logging
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from bot.errors import PrecedentError
from bot.memory.actors import name_of
from bot.model.client import Model
from bot.talk.context import Situation

_log = logging.getLogger(__name__)
_T = TypeVar("_T", bound=BaseModel)
_PATIENCE_SECONDS = 4


async def consult(
    model: Model, system: str, facts: Mapping[str, object], schema: dict[str, Any], reply_type: type[_T],
    *, max_output: int, seconds: float,
) -> _T | None:  # fmt: skip
    """None if the model fails, is rate-limited or is slow. As JSON, nobody's words can pose as the prompt."""
    try:
        async with asyncio.timeout(seconds):
            reply = await model.ask(
                system=system,
                user=json.dumps({key: value for key, value in facts.items() if value}, ensure_ascii=False),
                schema=schema,
                reply_type=reply_type,
                max_output=max_output,
                patience=_PATIENCE_SECONDS,
                effort="low",
                priority="conversation",
            )
    except (PrecedentError, TimeoutError) as error:
        _log.warning("answering without the model: %s", str(error) or "it was too slow")
        return None
    return reply.value


def thread_so_far(situation: Situation, size: int) -> list[str]:
    return [
        f"{name_of(turn.speaker) if turn.speaker else 'You'}: "
        + ("(spoke to another person)" if turn.aside else turn.text[:size])
        + (f" (about {', '.join(turn.about[:5])})" if turn.about else "")
        for turn in situation.turns
    ]
