from pydantic import BaseModel

SCHEMA = {
    "type": "object",
    "properties": {"findings": {"type": "array", "items": {"type": "string"}}},
    "required": ["findings"],
    "additionalProperties": False,
}


class Findings(BaseModel):
    findings: list[str]


async def ask(model, user="x = 1", *, max_output=500, schema=SCHEMA, **options):
    return await model.ask(
        system="Review this.", user=user, schema=schema, reply_type=Findings, max_output=max_output, **options
    )
