"""Turns one HTTP reply into what it means. A server's own words are never shown: they may quote the key."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from bot.model.errors import BadSetup, ModelError, RequestFailed, TooLarge
from bot.model.limits import Limits, can_never_fit, read_limits

T = TypeVar("T", bound=BaseModel)

_LANDMARK = re.compile(r'<(?P<closes>/?)think(?:ing)?>|\{(?=\s*"(?P<key>[^"\n]{0,80})")')
_DECODER = json.JSONDecoder()


def extract(text: str, reply_type: type[T], keys: Collection[str]) -> T | None:
    """The answer, bare or amid reasoning, fences and prose. `keys` are the schema's top-level properties."""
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


_OVERFLOW = re.compile(r"context[ _](length|size|window)|reduce the length", re.IGNORECASE)
_NO_SCHEMAS = re.compile(r"not support.{0,40}(response.format|json_schema)", re.IGNORECASE)
# The model wrote something that Groq could not parse. It happens at random, even with no tools offered.
_GARBLED = ("output_parse_failed", "tool_use_failed")
_IDENTIFIER = re.compile(r"[a-z_.]{3,40}")
_CHOOSE_MODEL = "Set PRECEDENT_MODEL to one that the server offers (for Groq: console.groq.com/docs/models)."


class Outcome(Enum):
    ANSWERED = auto()
    CUT_OFF = auto()
    BAD_JSON = auto()
    RATE_LIMITED = auto()
    TOO_MUCH_OUTPUT = auto()
    TRY_AGAIN = auto()
    FAILED = auto()


class Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    limits: Limits | None = None
    content: str = ""
    usage: Usage | None = None
    error: ModelError | None = None
    complaint: str = field(default="", repr=False)
    """Why the server called the request invalid, in its own words."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice]
    usage: Usage | None = None


class _Problem(BaseModel):
    message: str = ""
    code: str | int | None = None
    type: str | None = None
    param: str | None = None
    failed_generation: str | None = None


class _ErrorBody(BaseModel):
    error: _Problem


def read_reply(model: str, status: int, headers: Mapping[str, str], body: str) -> Attempt:
    try:
        problem = _ErrorBody.model_validate_json(body).error
    except ValidationError:
        if status == 200:
            return _read_completion(read_limits(status, headers), body)
        problem = _Problem(message=body[:2000])
    if status == 200:
        # OpenRouter has sent its status by the time a provider fails, so the real one is in the body.
        status = problem.code if isinstance(problem.code, int) and problem.code >= 400 else 502
    if problem.code == "json_validate_failed":
        # One bad value fails Groq's check of the whole answer, which our own reading may still accept.
        outcome = Outcome.CUT_OFF if _ran_out(problem) else Outcome.BAD_JSON
        return Attempt(outcome, read_limits(status, headers), problem.failed_generation or "")
    if problem.code in _GARBLED:
        return Attempt(Outcome.BAD_JSON, read_limits(status, headers))
    if "insufficient_quota" in (problem.code, problem.type):
        error = BadSetup("The model's account has no credit left. Add some, or set another GROQ_API_KEY.")
        return Attempt(Outcome.FAILED, error=error)
    return _read_failure(model, status, read_limits(status, headers, problem.message), problem)


def _read_failure(model: str, status: int, limits: Limits, problem: _Problem) -> Attempt:
    if status == 429 and not can_never_fit(problem.message):
        return Attempt(Outcome.RATE_LIMITED, limits)
    if limits.output:
        return Attempt(Outcome.TOO_MUCH_OUTPUT, limits)
    if status in (413, 429) or _OVERFLOW.search(f"{problem.code} {problem.message}"):
        return Attempt(Outcome.FAILED, limits, error=TooLarge())
    if status >= 500 or status in (408, 409, 498):
        error = RequestFailed(f"The model's server is failing or full (HTTP {status}). Try again later.")
        return Attempt(Outcome.TRY_AGAIN, error=error)
    refusal = _refusal(model, status, problem)
    is_invalid = status in (400, 422) and isinstance(refusal, RequestFailed)
    complaint = f"{problem.param} {problem.message}" if is_invalid else ""
    return Attempt(Outcome.FAILED, error=refusal, complaint=complaint)


def _read_completion(limits: Limits, body: str) -> Attempt:
    try:
        completion = _Completion.model_validate_json(body)
        choice = completion.choices[0]
    except (ValidationError, IndexError):
        error = RequestFailed(
            "The model's server did not answer with a chat completion. Check GROQ_BASE_URL."
        )
        return Attempt(Outcome.TRY_AGAIN, error=error)
    outcome = Outcome.CUT_OFF if choice.finish_reason == "length" else Outcome.ANSWERED
    return Attempt(outcome, limits, choice.message.content or "", completion.usage)


def _ran_out(problem: _Problem) -> bool:
    if "max completion tokens" in f"{problem.message} {problem.failed_generation}".lower():
        return True
    if problem.failed_generation is None:
        return False
    try:
        from_json(problem.failed_generation)
    except ValueError as error:
        # Also true of an empty one, where reasoning took the whole output.
        return str(error).startswith("EOF")
    return False


def _refusal(model: str, status: int, problem: _Problem) -> ModelError:
    if status == 401 or problem.code == "invalid_api_key":
        return BadSetup(
            "The model's server rejected GROQ_API_KEY. Set it to a key from https://console.groq.com/keys."
        )
    if problem.code == "model_decommissioned":
        return BadSetup(f"The model {model} has been retired. {_CHOOSE_MODEL}")
    if status == 404 and problem.message.startswith("No endpoints"):
        return BadSetup(
            f"No provider may serve {model} to this account. Check the account's privacy and provider "
            "settings, or choose another with PRECEDENT_MODEL."
        )
    if problem.code == "model_not_found" or (status == 404 and "model" in problem.message.lower()):
        return BadSetup(f"The model {model} is unknown, or not open to this key. {_CHOOSE_MODEL}")
    if _NO_SCHEMAS.search(problem.message):
        return BadSetup(f"The model {model} cannot answer in a strict JSON schema. {_CHOOSE_MODEL}")
    if status in (402, 403) or problem.code in ("blocked_api_access", "organization_restricted"):
        return BadSetup(
            f"This account may not use {model} (HTTP {status}). "
            "Check its model permissions and spending limit, and that this network may reach the server."
        )
    if status in (404, 405) or status < 400:
        return BadSetup(f"No chat API answers at the model's address (HTTP {status}). Check GROQ_BASE_URL.")
    names = [str(name) for name in (problem.code, problem.param) if name and _IDENTIFIER.fullmatch(str(name))]
    return RequestFailed(
        f"The model's server refused the request ({', '.join([f'HTTP {status}', *names])}). "
        f"Check that it serves {model} with JSON schemas, or choose another with PRECEDENT_MODEL."
    )
