"""`/review watch`, and the links that are posted in a channel which wants them reviewed."""

from typing import Any

from bot.diffs.slack_text import message_text, unwrap
from bot.errors import Refused
from bot.memory.actors import name_of
from bot.slack.blocks import Message, section
from bot.slack.connection.interaction import Interaction, Routes, Workspace
from bot.slack.connection.payloads import Origin, Request
from bot.slack.markup import escape
from bot.slack.review.requests import review_text
from bot.watch import watching

routes = Routes()

_USAGE = (
    "Use `/review watch acme/pay`, with `post all`, `status high`, `daily-tokens 200000` or "
    "`memory-file on` if you like. "
    "There are also `/review watch list`, `remove acme/pay`, `links on` and `links off`."
)
_MOST_LISTED = 40
_MOST_LINKS = 5


@routes.command(
    "watch",
    "`/review watch acme/pay` reviews its pull requests here. `/review watch links` reviews posted links.",
    takes=r"\s*(?:list|links(?: on| off)?|(?:\w+ )?\S+/\S+(?: \S+){0,8})?\s*",
)
async def watch(ctx: Interaction, text: str) -> None:
    match [word.lstrip("-—") for word in unwrap(text).replace("=", " ").lower().split()]:
        case [] | ["list"]:
            await _list(ctx)
        case ["remove" | "stop", repo]:
            await unwatch(ctx, repo)
        case ["links"] | ["links", "on"]:
            await _set_links(ctx, True)
        case ["links", "off"]:
            await _set_links(ctx, False)
        case ["add", repo, *options] | [repo, *options] if "/" in repo and len(options) % 2 == 0:
            await _add(ctx, repo, dict(zip(options[::2], options[1::2], strict=True)))
        case _:
            raise Refused(_USAGE)


@routes.command("unwatch", takes=r"\s*\S+/\S+\s*")
async def unwatch(ctx: Interaction, repo: str) -> None:
    await ctx.answer(Message(f"No longer watching {await watching.remove(ctx.caller, unwrap(repo))}."))


def _require_channel(ctx: Interaction) -> None:
    if ctx.channel.startswith("D"):
        raise Refused("Reviews of pull requests go to a channel. Run this in the one that should get them.")


async def _add(ctx: Interaction, repo: str, options: dict[str, str]) -> None:
    _require_channel(ctx)
    names = ("post", "status", "daily-tokens", "memory-file")
    post, status, tokens, file = (options.pop(name, None) for name in names)
    if options or (tokens and not (tokens.isdecimal() and len(tokens) < 10)):
        raise Refused(_USAGE)
    added = await watching.add(ctx.caller, repo, post, status, int(tokens) if tokens else None, file)
    news = f"{name_of(ctx.actor.signature)} chose this channel for watching {added.words()}."
    await ctx.post(Message(news), f"watch:{ctx.request.key}")


async def _list(ctx: Interaction) -> None:
    watches = await watching.visible(ctx.caller)
    if not watches:
        return await ctx.answer(Message(f"No repository is watched. {_USAGE}"))
    lines = [each.words() + (" · in this channel" if each.channel == ctx.channel else "") for each in watches]
    if rest := lines[_MOST_LISTED:]:
        lines[_MOST_LISTED:] = [f"{len(rest):,} more: see `precedent watch list`."]
    return await ctx.answer(Message("Watched repositories", [section(escape(line)) for line in lines]))


async def _set_links(ctx: Interaction, wanted: bool) -> None:
    _require_channel(ctx)
    scope, scopes = (
        f"{'groups' if ctx.actor.viewer.conversation else 'channels'}:history",
        ctx.workspace.gateway.scopes,
    )
    if wanted and scopes is not None and scope not in scopes:
        raise Refused(f"I cannot see messages here. Ask an admin to give the app the {scope} scope.")
    await watching.set_link_reviews(ctx.caller, wanted)
    change = "will now be reviewed. I keep no other message" if wanted else "will no longer be reviewed"
    news = f"As {name_of(ctx.actor.signature)} asked, pull request links posted here {change}."
    await ctx.post(Message(news), f"links:{ctx.request.key}")


async def posted_links(workspace: Workspace, body: dict[str, Any]) -> Request | None:
    """For a message that is not meant for the bot. The request holds its links and none of its words."""
    event, bot_user = body["event"], workspace.gateway.bot_user
    text = message_text(event.get("text") or "", event.get("blocks"))
    from_person = event.get("user") not in (None, bot_user) and not event.get("bot_id")
    is_new = event["type"] == "message" and event.get("subtype") in (None, "file_share")
    if not (from_person and is_new) or event.get("thread_ts") or f"<@{bot_user}" in (event.get("text") or ""):
        return None
    prose = " ".join(text.split("```")[::2])
    links = [link.url for link in workspace.services.forges.find_links(prose) if link.kind == "pull"]
    if not (links and await watching.reviews_links(workspace.services, event["channel"])):
        return None
    return Request(
        key=f"message:{event['channel']}:{event['ts']}",
        route="posted_links",
        user=event["user"],
        origin=Origin(channel=event["channel"], thread=event["ts"], message=event["ts"]),
        shared=bool(body.get("is_ext_shared_channel")),
        text=" ".join(links[:_MOST_LINKS]),
    )


@routes.on("posted_links")
async def review_links(ctx: Interaction) -> None:
    await review_text(ctx, ctx.request.text, [], {})
