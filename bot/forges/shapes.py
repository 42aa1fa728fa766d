"""How a forge writes its addresses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

SEGMENT = r"(?!\.+(?:[/#!]|$))[A-Za-z0-9_.-]{1,255}"
SHA = r"[0-9a-fA-F]{7,64}"
NUMBER = r"[0-9]{1,9}"
TAIL = r"(?:\.diff|\.patch|/.*)?"


@dataclass(frozen=True, slots=True)
class LinkShapes:
    name: re.Pattern[str]
    """Of a repository."""
    change: re.Pattern[str]
    """The path of a change's page, with the group `repo` and one of `pull`, `commit` and `compare`."""
    pages: Mapping[str, str]
    """What follows the repository's name in the address of a `pull`, `commit`, `compare` or `file`."""
    sign: str
    """As in acme/pay#7."""
    head_ref: str
    """With `{}` for the pull request's number."""
    source_query: str
    """Shows the lines of a file that would be rendered."""
