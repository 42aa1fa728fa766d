"""Reviews, memories and tables, as a terminal shows them."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from bot.cli.terminal import Terminal
from bot.memory.records import Memory
from bot.memory.words import byline, citation, count, overruled_words, tag
from bot.review.findings import WAIVER, Finding
from bot.review.report import Review, memory_words, notes, outcome_words, skipped_by_reason

_COLOURS = {"low": "cyan", "medium": "yellow", "high": "red", "critical": "red"}


def show_memory(terminal: Terminal, memory: Memory, lead: str | None = None) -> None:
    terminal.say(f"{lead or memory.id}: {memory.text}", bold=True)
    source = " ".join(filter(None, [memory.source, memory.source_url]))
    terminal.say(f"    {byline(memory)}" + (f" · from {source}" if source else ""), dim=True)


def show_review(
    terminal: Terminal,
    review: Review,
    memories: Mapping[str, Memory],
    show_memories: bool = False,
    *,
    recorded: bool = True,
) -> None:
    """A review that is not `recorded` can be neither continued nor answered, so it offers neither."""
    terminal.emit(review.as_json())
    if review.status == "refused":
        terminal.complain(f"{review.label}: {review.error}")
    if review.status == "refused" or terminal.as_json:
        return
    title = " ".join(filter(None, [review.id if review.number else None, review.label, review.title]))
    terminal.say(f"{title} · {outcome_words(review)}", bold=True)
    if review.report.files:
        terminal.say(memory_words(review))
    for line in notes(review):
        terminal.say(line + (" Name one with --repo." if line.startswith("No repository") else ""))
    unread = {file.skipped for file in review.report.files if file.unread}
    for reason, paths in skipped_by_reason(review).items():
        label, colour = ("Not fully read", "yellow") if reason in unread else ("Skipped", None)
        terminal.say(f"{label}: {', '.join(paths)} ({reason.rstrip('.')})", fg=colour)
    if review.report.can_continue and not recorded:
        terminal.say("To read the rest, run it again with --wait or a higher PRECEDENT_REVIEW_TOKENS.")
    elif review.report.can_continue:
        when = f" after {review.resume_at.astimezone():%d %b %H:%M}" if review.resume_at else ""
        terminal.say(f"Read the rest{when} with `precedent continue {review.id}`.")
    for group in review.groups():
        _show_group(terminal, group, memories, recorded)
    hidden = [finding for finding in review.findings if finding.state != "open"]
    if hidden:
        terminal.say()
    for finding in hidden:
        terminal.say(
            f"{_why_hidden(finding)}: {finding.id} {finding.where} · {finding.kind} · {finding.message}",
            dim=True,
        )
    unchecked = review.report.unchecked
    if show_memories:
        terminal.say("\nRecalled:" if review.report.recalled else "")
        for memory in (memories[key] for key in review.report.recalled if key in memories):
            terminal.say(
                f"  {tag(memory)}{' (not checked)' * (memory.id in unchecked)}: {memory.text}", dim=True
            )
    elif unchecked:
        recalled = count(len(unchecked), "recalled memory", "recalled memories")
        terminal.say(f"\nNothing checked {recalled}. List what was recalled with --show-memory.", dim=True)


def _why_hidden(finding: Finding) -> str:
    if finding.state == "doubtful":
        return f"Doubtful ({finding.remarks[0]})"
    if finding.muted_by == WAIVER:
        return f"Muted by its author's {finding.waiver}"
    return f"Muted by {finding.muted_by}" if finding.muted_by else f"Dismissed by {finding.dismissed_by}"


def _show_group(
    terminal: Terminal, group: Sequence[Finding], memories: Mapping[str, Memory], recorded: bool
) -> None:
    first, *others = group
    terminal.say()
    heading = [
        f"{first.id} {first.severity.capitalize()}",
        first.where,
        first.kind,
        *first.remarks,
        not first.first and "still open",
    ]
    terminal.say(" · ".join(part for part in heading if part), fg=_COLOURS[first.severity], bold=True)
    lines = [first.message, f"> {first.quote}", first.suggestion and f"Fix: {first.suggestion}"]
    if first.replacement:
        lines.append(indent(first.replacement, "+ ", lambda _: True))
    if others:
        lines.append("Also at " + ", ".join(f"{other.where} ({other.id})" for other in others))
    lines += [citation(memories[key], first.message) for key in first.memory_ids if key in memories]
    if recorded and first.lesson and not first.memory_ids:
        lines.append(f'Accept remembers: "{first.lesson}"')
    lines.append(first.history_words and f"History: {first.history_words}")
    terminal.say(indent("\n".join(filter(None, lines)), "    "))


def show_overruled(terminal: Terminal, mute: Memory, rule: Memory | None) -> None:
    if rule:
        terminal.say(
            f"{overruled_words(mute, rule)} To hide those too: `precedent memory disable {rule.id}`."
        )
