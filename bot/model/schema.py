"""Building the JSON schema of a reply."""

from typing import Any

OPTIONAL_TEXT = {"type": ["string", "null"]}
TEXTS = {"type": "array", "items": {"type": "string"}}


def strict_object(**properties: Any) -> dict[str, Any]:
    """Groq's strict mode wants every property required, and no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
