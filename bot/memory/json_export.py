"""A memory in JSON, as `export` writes it and `import` reads it."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from bot.checks.types import Check
from bot.kinds import Severity
from bot.memory.records import Memory, MemoryType

_Moment = Annotated[
    datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))
]
_Count = Annotated[int, Field(ge=0, le=10**9)]


def _any_case(value: object) -> object:
    return (value.lower() or None) if isinstance(value, str) else value


class Event(BaseModel):
    action: str
    person: str
    at: _Moment
    before: str | None = None
    after: str | None = None


class Use(BaseModel):
    times_recalled: _Count = 0
    times_cited: _Count = 0
    times_rejected: _Count = 0
    times_hidden: _Count = 0
    quiet_reviews: _Count = 0
    paths_gone: str | None = None
    snoozed_until: _Moment | None = None
    digested_at: _Moment | None = None


class Record(BaseModel):
    """One line of an export. Only `text` is required, and unknown fields are ignored."""

    id: str | int | None = None
    type: MemoryType | None = None
    text: str
    rationale: str | None = None
    repo: str | None = None
    paths: list[str] | str | None = None
    language: str | None = None
    conversation: str | None = None
    author: str | None = None
    source: str | None = None
    source_url: str | None = None
    kind: str | None = None
    rule: str | None = None
    check: Check | None = None
    synthetic: bool = False
    pinned: bool = False
    disabled: bool = False
    created_at: _Moment | None = None
    confirmed_at: _Moment | None = None
    said_by: str | None = None
    until: _Moment | None = None
    severity: Annotated[Severity | None, BeforeValidator(_any_case)] = None
    cues: list[str] | None = None
    code: str | None = None
    import_key: str | None = None
    use: Use = Use()
    history: list[Event] = []


def _check_json(check: Check) -> dict[str, Any]:
    return (
        asdict(check)
        if check.by_name
        else {"language": check.language, "pattern": check.pattern, "unless": check.unless}
    )


def memory_json(memory: Memory) -> dict[str, Any]:
    plain = ("id", "type", "text", "rationale", "author", "source", "source_url", "kind", "rule", "synthetic",
             "pinned", "disabled", "version", "said_by", "severity", "code")  # fmt: skip
    return {
        **{name: getattr(memory, name) for name in plain},
        **asdict(memory.scope),
        "check": _check_json(memory.check) if memory.check else None,
        "cues": list(memory.cues),
        "until": memory.until and memory.until.isoformat(),
        "created_at": memory.created_at.isoformat(),
        "confirmed_at": memory.confirmed_at.isoformat(),
    }
