"""The Markdown of a finding, of what became of it, and of a summary. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.forges.markdown import escape
from bot.forges.types import Comment
from bot.memory.records import Memory
from bot.memory.words import count, first_few, tag
from bot.review.fates import Fate, State
from bot.review.findings import Finding
from bot.review.report import Review, memory_words, outcome_words, skipped_by_reason
from bot.watch.audience import Audience

_SKIP_REASONS = 5
_CITATIONS = 3
_MOST_LISTED = 25
_MOST_PLACES = 10


def line(text: str, limit: int = 600) -> str:
    """Anyone's words, as one line of plain text."""
    flat = " ".join(text.split())
    return escape(flat if len(flat) <= limit else f"{flat[: limit - 1]}…")


def citation(memory: Memory) -> str:
    source = f", from {line(memory.source, 100)}" if memory.source and not memory.source_url else ""
    return f"> {line(memory.text)} ({tag(memory)}{source})"


def _withheld(finding: Finding) -> str:
    if finding.memory_ids:
        return "This line goes against one of the team's conventions."
    return "The details are left out, since they touch on team memory that is not quoted here."


def finding_text(finding: Finding, review: Review, audience: Audience) -> list[str]:
    """The problem, the rule and the fix, as paragraphs."""
    shown = audience.finding(finding, review)
    cited = [audience.visible[key] for key in shown.memory_ids[:_CITATIONS]]
    is_the_rule = any(memory.text == shown.message for memory in cited)
    problem = (
        "This line goes against a team rule:"
        if is_the_rule
        else line(shown.message, 1200) or _withheld(finding)
    )
    return [problem, *map(citation, cited), *([line(shown.suggestion, 700)] if shown.suggestion else [])]


def inline(group: Sequence[Finding], review: Review, audience: Audience, marker: str) -> Comment:
    first, *others = group
    source = "a check" if first.origin == "check" else "the model"
    parts = [
        f"**{first.severity.capitalize()}** · {first.kind} · {first.id}, found by {source}",
        *([f"In {first.where}:\n\n> {line(first.quote)}"] if first.part else []),
        *finding_text(first, review, audience),
        *([f"Also at {first_few([line(other.where) for other in others])}."] if others else []),
    ]
    fix = audience.finding(first, review).replacement if first.side == "new" else None
    # Committing it would write the placeholder over the real value.
    fix = None if fix and "[REDACTED" in fix else fix
    last = first.end_line or first.line if fix is not None else first.line
    start = first.line if last != first.line else None
    return Comment(first.path, last, "\n\n".join([*parts, marker]), first.side, start, fix)


def listed(group: Sequence[Finding], review: Review, audience: Audience, marker: str = "") -> str:
    """For a finding that gets no comment of its own."""
    first = group[0]
    shown = audience.finding(first, review)
    places = line(first.where) + (f" and {count(len(group) - 1, 'other place')}" if group[1:] else "")
    cited = f" ({', '.join(shown.memory_ids)})" if shown.memory_ids else ""
    problem = line(shown.message) or _withheld(first)
    return f"- **{first.severity.capitalize()}** · {places} · {first.id}: {problem}{cited} {marker}".rstrip()


def fate_text(fate: Fate) -> str:
    move = fate.closing
    if not (move and move.quote):
        return line(fate.words)
    verb = "added to" if move.quote[0] == "+" else "removed from"
    place = f"{verb} {line(move.path or 'the code', 200)}"
    return f"{line(fate.words)} The model points to this line, {place}:\n\n> {line(move.quote[1:])}"


def summary(
    review: Review, fates: Sequence[Fate], urls: Mapping[int, str], blocking: Sequence[Finding],
    doubtful: Sequence[str],
) -> str:  # fmt: skip
    """What needs attention, then what was settled. `urls` has each posted group's address, by its lead."""
    failed = review.status == "refused"
    blocks, posted = {finding.lead for finding in blocking}, [g for g in review.groups() if g[0].lead in urls]
    rows = [_row(group, urls[group[0].lead], group[0].lead in blocks) for group in posted]
    states = Counter(fate.state for fate in fates if fate.was_shown or fate.rejection)
    names: dict[State, str] = {"fixed": "fixed", "dismissed": "dismissed", "left": "no longer in this change"}
    parts = [
        f"**Precedent** could not review the latest push. {line(review.error or '')}"
        if failed
        else f"**Precedent** · {_headline(review, len(blocking))}",
        _list(rows),
        "Push a fix, or reply to a finding to say why it does not apply." if rows else "",
        *([] if failed else _warnings(review)),
        " · ".join(f"{states[state]:,} {name}" for state, name in names.items() if states[state]),
        _folded(f"{count(len(doubtful), 'doubtful finding')}, not counted", _list(doubtful)),
        "" if failed else _folded("Files read, memory used and risk score", _counts(review)),
    ]
    return "\n\n".join(filter(None, parts))


def _headline(review: Review, blocking: int) -> str:
    found, is_partial = len(review.having("open")), any(file.unread for file in review.report.files)
    commit = f"commit {(review.sha or '')[:7]}"
    if found:
        words = f"{count(found, 'finding')} to look at in {commit}"
        verb = "blocks" if blocking == 1 else "block"
        # Each row says so too, which is enough where all of them do.
        return f"{words}, and **{blocking:,} {verb} the merge**" if 0 < blocking < found else words
    if review.status == "nothing_to_review":
        return f"nothing to review in {commit}"
    if is_partial or not review.model:
        return f"{commit} was only partly checked"
    return f"nothing to fix in {commit}"


def _row(group: Sequence[Finding], url: str, blocks: bool) -> str:
    first, places = group[0], first_few([line(finding.where, 120) for finding in group], _MOST_PLACES)
    mark = " · **blocks the merge**" if blocks else ""
    return f"- **{first.severity.capitalize()}** · [{first.id}]({url}) · {first.kind} · {places}{mark}"


def _list(rows: Sequence[str]) -> str:
    rest = len(rows[_MOST_LISTED:])
    return "\n".join(
        [*rows[:_MOST_LISTED], *([f"- And {rest:,} more, no worse than these."] if rest else [])]
    )


def _warnings(review: Review) -> list[str]:
    """Why the findings may not be all that there is."""
    report, lines = review.report, _skips(review, unread=True)
    if not review.model and review.status != "nothing_to_review":
        lines.append("**No model is set**, so only pattern checks ran. They do not find logic errors.")
    if report.diff_alone:
        lines.append(f"Reviewed the diff alone, without the repository: {line(report.diff_alone)}.")
    if report.unasked:
        lines.append(f"The model could not be asked about fixes for {count(report.unasked, 'finding')} yet.")
    return [*lines, line(review.error or "")]


def _counts(review: Review) -> str:
    return "\n\n".join([outcome_words(review), memory_words(review), *_skips(review, unread=False)])


def _skips(review: Review, *, unread: bool) -> list[str]:
    not_read = {file.skipped for file in review.report.files if file.unread}
    return [
        f"{'**Not fully read**' if unread else 'Skipped'}: "
        f"{first_few([line(path, 100) for path in paths])} ({line(reason.rstrip('.'), 200)})"
        for reason, paths in skipped_by_reason(review).items()
        if (reason in not_read) == unread
    ][:_SKIP_REASONS]


def _folded(title: str, body: str) -> str:
    return body and f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
