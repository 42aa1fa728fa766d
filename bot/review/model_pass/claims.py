"""A model's reply, read more loosely than its schema, so that one odd value does not sink the rest."""

import re
from typing import Any

from pydantic import (
    BaseModel,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)


class Claim(BaseModel):
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    kind: str | None = None
    severity: str | None = None
    message: str | None = None
    confidence: float | None = None
    suggestion: str | None = None
    replacement: str | None = None
    lesson: str | None = None
    memory_ids: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _usual_shapes(cls, value: object) -> dict[str, Any]:
        """Anything but an object becomes an empty claim, which the evidence check counts as dropped."""
        fields = dict(value) if isinstance(value, dict) else {}
        first = re.search(r"\d{1,9}", str(fields.get("line")))
        cited = re.findall(r"(?i)\bM\d+\b", str(fields.get("memory_ids")))
        return fields | {"line": first and first[0], "memory_ids": cited}

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_nothing(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except ValidationError:
            return None

    @field_validator("confidence")
    @classmethod
    def _on_our_scale(cls, value: float | None) -> float | None:
        """A figure on another scale is no reason to hide a finding."""
        return value if value is not None and 0 <= value <= 1 else None


class Claims(BaseModel):
    findings: list[Claim]
