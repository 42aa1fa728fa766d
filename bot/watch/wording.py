"""The Markdown of a finding, a summary and a commit status. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.forges.markdown import escape
from bot.forges.types import Comment, StatusState
from bot.kinds import SEVERITIES, rank
from bot.memory.records import Memory
from bot.memory.words import count, first_few, tag
from bot.review.findings import Finding
from bot.review.report import Review, memory_words, outcome_words, skipped_by_reason
from bot.watch.audience import Audience

_SKIP_REASONS = 5
_CITATIONS = 3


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
    """The problem, the fix and the rule, as paragraphs."""
    shown = audience.finding(finding, review)
    cited = [audience.visible[key] for key in shown.memory_ids[:_CITATIONS]]
    is_the_rule = any(memory.text == shown.message for memory in cited)
    problem = (
        "This line goes against a team rule."
        if is_the_rule
        else line(shown.message, 1200) or _withheld(finding)
    )
    return [problem, *([line(shown.suggestion, 700)] if shown.suggestion else []), *map(citation, cited)]


def inline(group: Sequence[Finding], review: Review, audience: Audience, marker: str) -> Comment:
    first, *others = group
    source = "a check" if first.origin == "check" else "the model"
    parts = [
        f"**{first.severity.capitalize()}** · {first.kind} · {first.id}, found by {source}",
        *finding_text(first, review, audience),
        *([f"Also at {first_few([line(other.where) for other in others])}."] if others else []),
    ]
    fix = audience.finding(first, review).replacement if first.side == "new" else None
    # Committing it would write the placeholder over the real value.
    fix = None if fix and "[REDACTED" in fix else fix
    last = first.end_line or first.line if fix is not None else first.line
    start = first.line if last != first.line else None
    return Comment(first.path, last, "\n\n".join([*parts, marker]), first.side, start, fix)


def listed(group: Sequence[Finding], review: Review, audience: Audience, marker: str) -> str:
    """For a finding that gets no comment of its own."""
    first = group[0]
    shown = audience.finding(first, review)
    places = line(first.where) + (f" and {count(len(group) - 1, 'other place')}" if group[1:] else "")
    cited = f" ({', '.join(shown.memory_ids)})" if shown.memory_ids else ""
    problem = line(shown.message, 200) or _withheld(first)
    return f"- **{first.severity.capitalize()}** · {places} · {first.id}: {problem}{cited} {marker}"


def summary(review: Review, gone: Mapping[str, str], urls: Mapping[int, str]) -> str:
    """`urls` has the address of each posted group, by its lead."""
    if review.status == "refused":
        return f"**Precedent** could not review the latest push. {line(review.error or '')}"
    lines = [f"**Precedent** · {outcome_words(review)}", memory_words(review)]
    unread = {file.skipped for file in review.report.files if file.unread}
    lines += [
        f"{'**Not fully read**' if reason in unread else 'Skipped'}: "
        f"{first_few([line(path, 100) for path in paths])} ({line(reason.rstrip('.'), 200)})"
        for reason, paths in list(skipped_by_reason(review).items())[:_SKIP_REASONS]
    ]
    lines += [line(review.error)] if review.error else []
    posted = [f"[{group[0].id}]({urls[group[0].lead]})" for group in review.groups() if group[0].lead in urls]
    settled = Counter(gone.values())["fixed"], len(review.having("dismissed"))
    counts = [f"Open: {first_few(posted)}"] if posted else []
    counts += [f"{n:,} {word}" for n, word in zip(settled, ("fixed", "dismissed"), strict=True) if n]
    return "\n\n".join(filter(None, [*lines, " · ".join(counts)]))


def status(review: Review, fails_at: str) -> tuple[StatusState, str]:
    """Only code that a model has read in full can pass."""
    if review.status == "refused":
        return "error", "Failed: this commit was not reviewed"
    found, files = review.having("open"), review.report.files
    limit = next((rank(severity) for severity in SEVERITIES if severity == fails_at), len(SEVERITIES))
    grave = sum(rank(finding.severity) >= limit for finding in found)
    findings = f"{count(grave, 'finding')} at {fails_at} or above" if grave else count(len(found), "finding")
    if unread := sum(file.unread for file in files):
        words = f"Partial: {unread} of {count(len(files), 'file')} not fully read, {findings}"
    elif review.model is None and review.status != "nothing_to_review":
        words = f"Partial: pattern checks only, logic not read, {findings}"
    else:
        return "failure" if grave else "success", f"Complete: {findings}"
    return "failure" if grave else "error", words
