"""A review's parent message."""

from datetime import datetime

from bot.memory.actors import name_of
from bot.memory.words import count, first_few, tag
from bot.review.report import WATCHER, Review, memory_words, notes, outcome_words, skipped_by_reason
from bot.review.views import ReviewView
from bot.slack.blocks import Block, Message, actions, button, context, plain, section, select
from bot.slack.markup import code, escape, link

_NAMED = 5
_REASONS = 4


def _title(review: Review) -> str:
    name = link(review.link.url if review.link else None, review.label)
    return f"*{name}*" + (f" {escape(' '.join(review.title.split()), 150)}" if review.title else "")


def _credit(review: Review) -> Block:
    parts = [
        review.id,
        "watched" if review.request.requester == WATCHER else f"asked by {name_of(review.request.requester)}",
        not review.link and review.request.repo,
        review.model,
    ]
    return context(plain(" · ".join(part for part in parts if part), 300))


def working(review: Review, progress: str) -> Message:
    return Message(
        f"Reviewing {review.label}", [section(f"{_title(review)} · {escape(progress)}…"), _credit(review)]
    )


def followed(view: ReviewView, latest: Review) -> Message:
    """The message that a thread hangs from is all that its channel sees, so it gives the latest review."""
    where = link(latest.url, latest.id)
    blocks = [
        section(f"{_title(latest)} · {outcome_words(latest)}\n{memory_words(latest)}"),
        context(f"Reviewed again as {where}. {view.review.id} had: {outcome_words(view.review)}"),
        _credit(view.review),
    ]
    return Message(f"{latest.label}: {outcome_words(latest)}", blocks)


def finished(view: ReviewView, unshown: int, now: datetime, *, posts_by_hand: bool = False) -> Message:
    review = view.review
    if review.status == "queued":
        return working(review, "reviewing")
    again = None if view.successor else button("Review again", "again", review.id)
    if review.status == "refused":
        blocks = [section(f"{_title(review)} · not reviewed\n{escape(review.error or '')}"), _credit(review)]
        return Message(f"{review.label} was not reviewed", [*blocks, *actions(again)])
    report = review.report
    lines = [*map(escape, notes(review)), *_coverage(review, now), *_changes(review, view), *_unchecked(view)]
    blocks = [
        section(f"{_title(review)} · {outcome_words(review)}\n{memory_words(review)}"),
        *([context("\n".join(lines))] if lines else []),
        _credit(review),
    ]
    reasons = skipped_by_reason(review).values()
    cut_short = len(reasons) > _REASONS or any(len(paths) > _NAMED for paths in reasons)
    stalled = report.can_continue and not (review.resume_at or view.successor)
    blocks += actions(
        button("Continue", "continue", review.id, "primary") if stalled else None,
        button(f"Show {unshown:,} more", "more", f"{review.id}|{unshown}") if unshown else None,
        button("Show memory", "why", review.id) if report.recalled else None,
        button("Show doubtful", "doubtful", review.id) if review.having("doubtful") else None,
        button("Show muted", "muted", review.id) if review.having("muted") else None,
        button("Show files", "files", review.id)
        if cut_short or len(review.having("dismissed")) > _NAMED
        else None,
        again,
        button("Post to PR", "publish", review.id)
        if review.can_publish and posts_by_hand and again
        else None,
    )
    repos = sorted(
        {memory.scope.repo for memory in view.memories.values() if memory.guides and memory.scope.repo}
    )
    if report.other_repos and repos and again:
        picker = select("pick_repo", "Choose its repository", {repo: repo for repo in repos})
        blocks.append({"type": "actions", "block_id": review.id, "elements": [picker]})
    return Message(f"{review.label}: {outcome_words(review)}", blocks)


def _coverage(review: Review, now: datetime) -> list[str]:
    unread = {file.skipped for file in review.report.files if file.unread}
    lines = [
        f"{'*Not fully read*' if reason in unread else 'Skipped'}: "
        f"{first_few([code(path, 70) for path in paths], _NAMED)} ({escape(reason.rstrip('.'), 250)})"
        for reason, paths in list(skipped_by_reason(review).items())[:_REASONS]
    ]
    if review.resume_at:
        minutes = max(round((review.resume_at - now).total_seconds() / 60), 1)
        wait = count(minutes, "minute") if minutes < 90 else count(round(minutes / 60), "hour")
        lines.append(f"I will finish here when the model's limit allows, in about {wait}.")
    return [*lines, escape(review.error)] if review.error else lines


def _changes(review: Review, view: ReviewView) -> list[str]:
    def closed(how: str) -> list[str]:
        return [f"{code(f.finding.where, 70)} ({f.finding.kind})" for f in view.closed if f.in_code == how]

    kinds = {
        "Still open": [code(f.where, 70) for f in review.having("open") if not f.first],
        "Fixed": closed("fixed"),
        "No longer in this change": closed("left"),
        "Dismissed": [
            f"{code(f.where, 70)} by {escape(f.dismissed_by or '', 40)}" for f in review.having("dismissed")
        ],
    }
    lines = [f"{name}: {first_few(places, _NAMED)}" for name, places in kinds.items() if places]
    if review.published_url:
        lines.append(f"{link(review.published_url, 'Posted to the pull request')}.")
    return [*lines, f"Reviewed again as R{view.successor}."] if view.successor else lines


def _unchecked(view: ReviewView) -> list[str]:
    unchecked = [view.memories[key] for key in view.review.report.unchecked if key in view.memories]
    lines = [f"• {tag(m)}: {escape(' '.join(m.text.split()), 160)}" for m in unchecked[:3]]
    lines += [f"• {len(unchecked) - 3:,} more: see Show memory"] if unchecked[3:] else []
    return lines and ["Recalled, but nothing checked them:", *lines]
