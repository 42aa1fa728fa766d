"""GitHub's JSON as typed values. A comment's id is the fragment of its address."""

from dataclasses import replace

from bot.forges.api import Json, id_at, number_at, objects, text_at, time_at, value_at
from bot.forges.links import Link
from bot.forges.markdown import redacted
from bot.forges.types import Account, PostedComment, PullRequest, PullState, ReviewThread
from bot.redact import redact

ON_DIFF, ON_PULL, REVIEW = "discussion_r", "issuecomment-", "pullrequestreview-"


def account(user: object) -> Account:
    """From REST or GraphQL, which leaves "[bot]" off an App's name."""
    login = text_at(user, "login") or "ghost"
    if text_at(user, "__typename") == "Bot" and not login.endswith("[bot]"):
        login += "[bot]"
    is_bot = text_at(user, "type") == "Bot" or login.endswith("[bot]")
    return Account(id_at(user, "databaseId") or id_at(user, "id"), login, is_bot)


def pull_request(link: Link, entry: Json) -> PullRequest:
    state: PullState = (
        "merged" if entry.get("merged_at") else "open" if entry.get("state") == "open" else "closed"
    )
    return PullRequest(
        link=link,
        title=redact(text_at(entry, "title")).strip(),
        author=account(entry.get("user")),
        state=state,
        draft=bool(entry.get("draft")),
        labels=tuple(text_at(label, "name") for label in objects(entry.get("labels"))),
        # A fork that was deleted has no id.
        from_fork=id_at(entry, "head", "repo", "id") != id_at(entry, "base", "repo", "id"),
        sha=text_at(entry, "head", "sha"),
        branch=text_at(entry, "head", "ref"),
        base_branch=text_at(entry, "base", "ref"),
        created_at=time_at(entry, "created_at"),
        updated_at=time_at(entry, "updated_at"),
    )


def comment(link: Link, entry: Json, kind: str) -> PostedComment:
    name = kind + id_at(entry, "id")
    posted = PostedComment(
        id=name,
        link=link,
        author=account(entry.get("user")),
        body=redacted(text_at(entry, "body")),
        url=text_at(entry, "html_url") or f"{link.url}#{name}",
        created_at=time_at(entry, "submitted_at" if kind == REVIEW else "created_at"),
        updated_at=time_at(entry, "submitted_at" if kind == REVIEW else "updated_at"),
    )
    if kind != ON_DIFF:
        return posted
    first = id_at(entry, "in_reply_to_id")
    return replace(
        posted,
        thread=first or id_at(entry, "id"),
        reply_to=ON_DIFF + first if first else None,
        path=text_at(entry, "path") or None,
        line=number_at(entry, "line") or number_at(entry, "original_line"),
        side="old" if entry.get("side") == "LEFT" else "new",
        hunk=redact(text_at(entry, "diff_hunk")),
    )


def review_thread(link: Link, node: Json) -> ReviewThread | None:
    """None for one in a review that is not yet submitted."""
    nodes = [
        entry for entry in objects(value_at(node, "comments", "nodes")) if entry.get("state") != "PENDING"
    ]
    if not nodes:
        return None
    first = id_at(nodes[0], "fullDatabaseId")
    place = {
        "path": node.get("path"),
        "line": node.get("line") or node.get("originalLine"),
        "side": node.get("diffSide"),
    }
    entries = [
        place
        | {
            "id": entry.get("fullDatabaseId"),
            "in_reply_to_id": first if index else None,
            "user": entry.get("author"),
        }
        | {"body": entry.get("body"), "html_url": entry.get("url"), "diff_hunk": entry.get("diffHunk")}
        | {"created_at": entry.get("createdAt"), "updated_at": entry.get("updatedAt")}
        for index, entry in enumerate(nodes)
    ]
    resolved = bool(node.get("isResolved"))
    return ReviewThread(
        id=first,
        comments=tuple(comment(link, entry, ON_DIFF) for entry in entries),
        resolved=resolved,
        resolved_by=account(node["resolvedBy"]) if resolved and node.get("resolvedBy") else None,
        outdated=bool(node.get("isOutdated")),
    )
