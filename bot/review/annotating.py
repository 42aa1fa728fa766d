"""What the file itself says about a finding: whether its fix parses, and whether its author waived it."""

from dataclasses import replace

from bot.checks.replacements import still_parses
from bot.checks.waivers import waiver
from bot.diffs.languages import is_source
from bot.kinds import MUTABLE_KINDS
from bot.review.findings import Spotted
from bot.review.work import FileWork, Work


def check_fixes(work: Work) -> None:
    for each in work.files:
        each.modelled = [_with_sound_fix(each, spotted) for spotted in each.modelled]


def _with_sound_fix(each: FileWork, spotted: Spotted) -> Spotted:
    if (code := spotted.finding.replacement) is None:
        return spotted
    first = each.lines[spotted.at].text
    indent = first[: len(first) - len(first.lstrip())]
    head, *rest = code.split("\n")
    # Models often leave out the indentation, of the first line or of all.
    guesses = ["\n".join(indent + line if line else line for line in (head, *rest)), indent + code]
    sound = None
    for fix in guesses if indent and head == head.lstrip() else [code]:
        parses = still_parses(each.file, spotted.span, fix, each.source)
        if parses or (parses is None and not is_source(each.file.language)):
            sound = fix
            break
    finding = replace(
        spotted.finding, replacement=sound, end_line=spotted.finding.end_line if sound else None
    )
    return replace(spotted, finding=finding)


def note_waivers(work: Work) -> None:
    for each in work.files:
        each.checked, each.modelled = (
            [_waived(each, s) for s in found] for found in (each.checked, each.modelled)
        )


def _waived(each: FileWork, spotted: Spotted) -> Spotted:
    finding = spotted.finding
    rows = dict.fromkeys((spotted.at, spotted.span[0], spotted.span[-1]))
    text = next(filter(None, (waiver(each.file, at, finding.rule, finding.kind) for at in rows)), None)
    # A linter's marker speaks of what a linter finds, not of a bug that the model sees on the same line.
    if text and (finding.origin == "check" or finding.kind in MUTABLE_KINDS or "precedent" in text.lower()):
        return replace(spotted, finding=replace(finding, waiver=text[:100]))
    return spotted
