"""What a server says about its limits, in headers and in the text of its errors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_NUMBER = r"\d{1,12}(?:\.\d+)?"
_DURATION = re.compile(rf"({_NUMBER})(ms|h|m|s)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_CONTEXT = re.compile(r"(?:maximum context length is|context size \(|n_ctx\W+)\s*(\d{3,9})")
_OUTPUT = re.compile(r"max_(?:completion_)?tokens.{0,60}?(?:less than or equal to|at most)\W+(\d{1,9})")
_USUAL_RETRY = 10.0
_DAILY_RETRY = 3600.0
_LONGEST_RETRY = 86_400.0


@dataclass(frozen=True)
class Limits:
    """None means that the server did not say."""

    tokens_per_minute: int | None = None
    remaining_tokens: int | None = None
    reset_seconds: float | None = None
    requests_per_minute: int | None = None
    context: int | None = None
    retry_after: float | None = None
    output: int | None = None
    refused: frozenset[str] = frozenset()


def read_limits(status: int, headers: Mapping[str, str], error: str = "") -> Limits:
    # The -requests headers count a day, not a minute, so only a 429 can tell the limit on requests.
    stated = _find(r"Limit (\d{1,12})", error)
    on_input, on_output = "(ITPM)" in error, "(OTPM)" in error
    of_another_kind = on_input or on_output or "per day" in error
    in_text = stated if "(TPM)" in error or (status == 413 and not of_another_kind) else None
    return Limits(
        tokens_per_minute=in_text or _count(headers.get("x-ratelimit-limit-tokens", "")) or None,
        remaining_tokens=_count(headers.get("x-ratelimit-remaining-tokens", "")),
        reset_seconds=_duration(headers.get("x-ratelimit-reset-tokens", "")),
        requests_per_minute=stated if "(RPM)" in error else None,
        # No request can be larger than a minute's input, which makes that limit a context in effect.
        context=stated if on_input else _find(_CONTEXT, error),
        output=stated if on_output else _find(_OUTPUT, error),
        retry_after=_retry_after(headers, error) if status == 429 and not can_never_fit(error) else None,
    )


def can_never_fit(error: str) -> bool:
    """Whether the error says that this one request is above a whole limit."""
    limit, requested = _find(r"Limit (\d{1,12})", error), _find(r"Requested ~?(\d{1,12})", error)
    return limit is not None and requested is not None and requested > limit


def _retry_after(headers: Mapping[str, str], error: str) -> float:
    seconds = _duration(headers.get("retry-after", ""))
    if seconds is None and (advice := re.search(r"try again in (\S+)", error)):
        seconds = _duration(advice[1])
    if seconds is None:
        return _DAILY_RETRY if re.search(r"per[- ]day", error) else _USUAL_RETRY
    # At least a second, so that a server that always says 0 uses up the caller's patience.
    return min(max(seconds, 1.0), _LONGEST_RETRY)


def _duration(text: str) -> float | None:
    """Reads `7`, `250ms` and `2m59.56s`."""
    if re.fullmatch(_NUMBER, text):
        return float(text)
    parts = _DURATION.findall(text)
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts) if parts else None


def _count(text: str) -> int | None:
    return _find(r"^(\d{1,12})$", text)


def _find(pattern: str | re.Pattern[str], text: str) -> int | None:
    match = re.search(pattern, text)
    return int(match[1]) if match else None
