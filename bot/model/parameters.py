"""The optional parameters of a request, which differ by model family and by server."""

import re
from collections.abc import Collection

Parameters = dict[str, str | float]

# Reasoning is paid for out of the output allowance, and must leave room for the answer.
_AFFORDS_MEDIUM = 4000
_LEVELS = ("low", "medium", "high")
# What each family calls no reasoning, and low, medium and high. The first match counts.
_FAMILIES = (
    (re.compile(r"gpt-oss|(^|/)(o\d|gpt-[5-9])"), ("low", *_LEVELS)),
    (re.compile(r"qwen-?3\.[89]"), ("none", *_LEVELS)),
    (re.compile(r"qwen-?3"), ("none", "none", "default", "default")),
)
_NAMED = re.compile(r"temperature|max_tokens|max_completion_tokens|(?P<effort>reasoning|\bthink)")


def affordable_effort(max_output: int) -> str:
    return "medium" if max_output >= _AFFORDS_MEDIUM else "none"


def spell_effort(model: str, effort: str, *, chosen: bool) -> str | None:
    """The family's word for `effort`. An unknown model is sent only an effort that someone has `chosen`."""
    for family, words in _FAMILIES:
        if family.search(model.lower()):
            return dict(zip(("none", *_LEVELS), words, strict=True)).get(effort, effort)
    return effort if chosen else None


def optional_parameters(
    max_output: int, effort: str | None, refused: Collection[str], *, like_groq: bool
) -> Parameters:
    wanted: Parameters = {"max_completion_tokens": max_output, "temperature": 0.1}
    if not like_groq or "max_completion_tokens" in refused:
        # Ollama reads only the older name, and ignores the newer one without a word.
        wanted["max_tokens"] = max_output
    if effort:
        wanted["reasoning_effort"] = effort
    return {name: value for name, value in wanted.items() if _label(name, value) not in refused}


def refused_parameter(complaint: str, sent: Parameters) -> str | None:
    """The first parameter of ours that a server's complaint names, as `optional_parameters` takes it."""
    for match in _NAMED.finditer(complaint.lower()):
        name = "reasoning_effort" if match["effort"] else match[0]
        if name in sent:
            return _label(name, sent[name])
    return None


def _label(name: str, value: str | float) -> str:
    # A server that refuses one effort may take another.
    return f"{name}={value}" if name == "reasoning_effort" else name
