"""Files with nothing in them for a reviewer. The rules are narrow: a wrong skip hides real code."""

import re

from bot.diffs.draft import DraftFile
from bot.diffs.languages import is_source, language_of
from bot.diffs.paths import has_binary_name, skipped_by_name

_MODES = {"120000": "symbolic link", "160000": "submodule"}
_SUBMODULE_LINE = re.compile(r"[-+]Subproject commit [0-9a-f]{40,64}(?:-dirty)?")


def skip_reason(file: DraftFile) -> str | None:
    reason = _reason(file)
    if file.change != "deleted":
        return reason
    # Removing code can break its callers, or take a safeguard away.
    is_code = file.hunks and not reason and is_source(language_of(file.path or ""))
    return None if is_code else "deleted"


def _reason(file: DraftFile) -> str | None:
    if file.mode in _MODES:
        return _MODES[file.mode]
    if len(file.hunks) == 1 and all(_SUBMODULE_LINE.fullmatch(str(line)) for line in file.hunks[0]):
        return "submodule"
    if file.binary or (not file.hunks and file.expects_hunks and has_binary_name(file.path or "")):
        return "binary"
    if reason := skipped_by_name(file.path or ""):
        return reason
    if file.hunks or file.expects_hunks or file.unreadable:
        return None
    if file.change in ("renamed", "copied"):
        return f"{file.change} without changes"
    if file.mode_changed:
        return "mode change only"
    if file.blobs:
        return "empty file" if file.change == "added" else "no net change"
    return None
