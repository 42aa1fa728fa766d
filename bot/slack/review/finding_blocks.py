"""A finding's message: place, problem, fix and source, then what people decided."""

from bot.forges.client import Forges
from bot.memory.actors import id_of, name_of
from bot.memory.check_drafts import can_become_check
from bot.memory.shown import shown
from bot.memory.words import citation, count, first_few, scope_words, type_words
from bot.review.fates import Fate
from bot.review.feedback import FindingView
from bot.review.findings import Finding
from bot.review.mutes import is_serious
from bot.review.verdicts import REASON_WORDS, STILL_RAISED, Standing
from bot.slack.blocks import Block, Message, actions, button, context, plain, section
from bot.slack.markup import code_block, escape, link
from bot.slack.memory.blocks import act, share_button

_PLACES = 8
_CITATIONS = 3
_VERDICTS = 3


def finding_message(view: FindingView, forges: Forges) -> Message:
    (first, *others), review, verdicts, cited = view.places, view.review, view.verdicts, view.cited

    fate = view.fates[first.number]
    if fate.closing:
        return _closed(view, fate)

    def url_of(finding: Finding) -> str | None:
        return (
            forges.line_url(review.link, review.sha, finding.path, finding.line)
            if review.link and finding.side == "new" and finding.path
            else None
        )

    lines = [f"*{first.severity.capitalize()}* · {link(url_of(first), first.where)} · {first.kind}"]
    lines += [escape(first.message, 1200), code_block(first.quote, 400) if first.quote.strip("`") else ""]
    lines += [f"*Fix:* {escape(first.suggestion, 700)}"] if first.suggestion else []
    blocks = [section("\n".join(filter(None, lines)))]
    if first.replacement:
        span = f"lines {first.line}–{first.end_line}" if first.end_line != first.line else "that line"
        blocks.append(section(f"In place of {span}:\n{code_block(first.replacement, 2800)}"))
    if others:
        places = first_few([link(url_of(other), other.where, 80) for other in others], _PLACES)
        blocks.append(context(f"Also in {count(len(others), 'other place')}: {places}"))
    blocks += [context(plain(citation(memory, first.message), 500)) for memory in cited[:_CITATIONS]]
    if first.lesson and not cited and not verdicts:
        blocks.append(context(plain(f'Accept remembers: "{first.lesson}"')))
    source = "found by a check" if first.origin == "check" else "found by the model"
    blocks.append(
        context(plain(" · ".join(filter(None, [first.id, source, *first.remarks, first.history_words]))))
    )
    if fate.words or (fate.holding and not fate.verdict):
        held = (
            fate.holding
            and f"Dismissed: {name_of(fate.holding.person)} rejected F{fate.holder}, on the same code."
        )
        blocks.append(context(plain(held or fate.words)))
    # Once it is decided, only what would change the outcome is offered.
    last = verdicts[-1] if verdicts else None
    accepted = last and last.verdict.verdict == "accept" and last.effect.memories
    rejected = last and last.verdict.verdict == "reject"
    blocks += actions(
        None if accepted else button("Accept", "accept", first.id, None if verdicts else "primary"),
        None if rejected else button("Reject", "reject", first.id),
        None if verdicts else button("Not relevant", "not_relevant", first.id),
        button("Teach", "teach", first.id),
    )
    if len(verdicts) > _VERDICTS:
        earlier = [f"{name_of(each.person)} {each.verdict.verdict}ed" for each in verdicts[:-_VERDICTS]]
        blocks.append(context(plain(f"Earlier: {first_few(earlier, 10)}")))
    for standing in verdicts[-_VERDICTS:]:
        blocks += _decision(standing, first)
    return Message(f"{first.severity.capitalize()}, {first.where}: {first.message}", blocks)


def _closed(view: FindingView, fate: Fate) -> Message:
    """There is nothing left to decide, but a verdict that was given can still be undone."""
    finding, move = fate.finding, fate.closing
    where = f"{finding.severity.capitalize()} · {escape(finding.where, 200)} · {finding.kind} · {finding.id}"
    lines = [f"*{escape(fate.words)}* {where}", escape(finding.message, 1200)]
    if move and move.quote:
        lines += [
            f"The model points to {escape(move.path or 'this line', 200)}:",
            code_block(move.quote, 400),
        ]
    verdicts = [block for standing in view.verdicts[-_VERDICTS:] for block in _decision(standing, finding)]
    return Message(f"{fate.words} {finding.where}: {finding.message}", [section("\n".join(lines)), *verdicts])


def _decision(standing: Standing, finding: Finding) -> list[Block]:
    verdict, effect, surface = standing.verdict, standing.effect, f"finding:{finding.id}"
    reason = f" ({REASON_WORDS[verdict.reason]})" if verdict.reason not in (None, "other") else ""
    verb = (
        "Dismissed on this change"
        if (verdict.verdict, verdict.reach) == ("reject", "change")
        else f"{verdict.verdict.capitalize()}ed"
    )
    words = f"{verb} by {name_of(standing.person)}{reason}."
    undo = button("Undo", "undo", f"{finding.id}|{id_of(standing.person)}|{shown(verdict=effect.verdict)}")
    if effect.confirmed:
        words += f" Confirmed {', '.join(memory.id for memory in effect.confirmed)}."
    memory = effect.created
    if memory is None:
        return [section(plain(words), undo)]
    futile = memory.type == "exception" and finding.origin == "check" and is_serious(finding)
    draftable = can_become_check(memory) and finding.language
    return [
        section(plain(f"{words} Remembered as {memory.id}: {memory.text}", 800)),
        context(
            plain(f"{type_words(memory)} · {scope_words(memory)}", 300), STILL_RAISED if futile else None
        ),
        *actions(
            act("Edit", "edit", memory, surface),
            undo,
            share_button(memory, surface),
            act("Make it a check", "draft_check", memory, surface) if draftable else None,
        ),
    ]
