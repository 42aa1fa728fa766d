"""Workflow commands, which GitHub Actions turns into annotations."""

from bot.kinds import rank
from bot.review.formats.annotations import Annotated, Annotation

_COMMANDS = {"note": "notice", "warning": "warning", "error": "error"}
# Unescaped, a line break in a file's name or a message would start a command of its own.
_IN_MESSAGE = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(mark): f"%{ord(mark):02X}" for mark in ":,"}


def render(annotated: Annotated) -> str:
    """GitHub shows only the first ten of each level, so summaries and the worst findings lead."""
    summaries = [f"::notice title=Precedent::{text.translate(_IN_MESSAGE)}" for text in annotated.summaries]
    ordered = sorted(annotated.annotations, key=lambda each: -rank(each.severity))
    return "\n".join([*summaries, *map(_command, ordered)])


def _command(annotation: Annotation) -> str:
    properties = {
        "file": annotation.path,
        "line": annotation.line,
        "endLine": annotation.end_line,
        "title": f"Precedent {annotation.rule.id}",
    }
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    message = annotation.message
    if annotation.replacement:
        message += f"\nReplace with:\n{annotation.replacement}"
    return f"::{_COMMANDS[annotation.level]} {listed}::{message.translate(_IN_MESSAGE)}"
