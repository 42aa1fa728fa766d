"""`/review config`: a form, or one setting at a time."""

import re
from typing import Any

from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.kinds import VOICES
from bot.memory import config
from bot.memory.actors import name_of
from bot.memory.drafts import clean_repo
from bot.memory.policy import parse_repos
from bot.slack.blocks import Block, Message, choices, divider, field, modal, section, select, text_box
from bot.slack.connection.interaction import Interaction, Routes

routes = Routes()

_PEOPLE = {
    "forgetters": "Who may forget others' memories",
    "importers": "Who may import",
    "team_writers": "Who may write team-wide memory",
}
_USAGE = (
    "Use `/review config` for the form, or `/review config repo acme/pay`, `voice strict`, `digest here`, "
    "`report on` or, as an admin, `allow acme/pay acme/web`."
)


def _repo_words(repos: list[str] | None) -> str | None:
    return None if repos is None else " ".join(repos) or "none"


@routes.opens("/config")
async def config_form(ctx: Interaction) -> Block:
    here, team = await config.of_channel(ctx.caller), await config.of_team(ctx.services)
    digest_here = team.digest_goes_to == ctx.channel
    places = {"here": "In this conversation"} | ({} if digest_here else {"unchanged": "Where it goes now"})
    voice = select("voice", "Voice", choices(VOICES), here.voice or ctx.services.settings.voice)
    digest = select("digest", "Digest", places, "here" if digest_here else "unchanged")
    report = select("report", "Weekly line", choices(("on", "off")), "on" if team.weekly_report else "off")
    repo = text_box(here.repo, "acme/pay")
    blocks = [
        field("repo", "This channel's repository", repo, "Pastes here use its memories."),
        field("voice", "Voice", voice),
        field("digest", "Post the team's digest", digest),
        field("report", "Weekly line in the digest", report, "What was fixed, by which rules, and the cost."),
    ]
    if "admin" in ctx.actor.rights:
        blocks += [divider(), section("*Admins only*")]
        for name, where, repos, empty in (
            ("repos", "in this channel", here.repos, "Empty follows the next setting."),
            (
                "default_repos",
                "everywhere else",
                team.default_repos,
                "It covers DMs and Home. Empty allows all.",
            ),
        ):
            hint = f"Names such as acme/pay or acme/*, or `none`. {empty}"
            blocks.append(field(name, f"Repositories allowed {where}", text_box(_repo_words(repos)), hint))
        for name, label in _PEOPLE.items():
            picker: Block = {"type": "multi_users_select"} | (
                {"initial_users": people} if (people := getattr(team, name)) else {}
            )
            blocks.append(field(name, label, picker, "Empty means everyone. Admins always may."))
    return modal("Settings", blocks, "config_form", "Save")


@routes.on("config_form", repo=lambda fields: clean_repo(fields.get("repo")))
async def save_form(ctx: Interaction) -> None:
    fields = ctx.request.fields
    changes: dict[str, Any] = {name: fields[name] or None for name in ("repo", "voice") if name in fields}
    changes |= {name: parse_repos(fields[name]) for name in ("repos", "default_repos") if name in fields}
    changes |= {name: fields[name].split() for name in _PEOPLE if name in fields}
    changes |= {"weekly_report": fields["report"] == "on"} if fields.get("report") else {}
    await _save(ctx, changes | ({"digest_channel": ctx.channel} if fields.get("digest") == "here" else {}))


async def configure(ctx: Interaction, text: str) -> None:
    name, value = [*re.split(r"[\s=]+", unwrap(text).strip().lower(), maxsplit=1), ""][:2]
    if name in ("repo", "voice") and value:
        await _save(ctx, {name: None if value == "none" else value})
    elif name == "digest" and value == "here":
        await _save(ctx, {"digest_channel": ctx.channel})
    elif name == "report" and value in ("on", "off"):
        await _save(ctx, {"weekly_report": value == "on"})
    elif name == "allow" and value:
        await _save(ctx, {"repos": parse_repos(value)})
    else:
        raise Refused(_USAGE)


async def _save(ctx: Interaction, changes: dict[str, Any]) -> None:
    settings, before = ctx.services.settings, await config.of_team(ctx.services)
    if "digest_channel" in changes and before.digest_goes_to != ctx.channel:
        if ctx.channel.startswith("D"):
            raise Refused("The team's digest cannot go to a direct message. Choose it in a channel.")
        # Posting also proves that the digest could be.
        news = Message(f"{name_of(ctx.actor.signature)} chose this channel for the memory digest.")
        await ctx.post(news, f"digest channel:{ctx.request.key}")
    await config.configure(ctx.caller, changes)
    here, team = await config.of_channel(ctx.caller), await config.of_team(ctx.services)
    allowed = _repo_words(team.default_repos if here.repos is None else here.repos) or "all"
    digest = {ctx.channel: "here", None: "nowhere yet"}.get(team.digest_goes_to or None, "elsewhere")
    words = (
        f"Repository: {here.repo or 'none'}. Voice: "
        f"{here.voice or settings.voice}. Allowed repositories: {allowed}."
    )
    report = ", with the weekly line" * team.weekly_report
    await ctx.answer(Message(f"Saved. {words} The digest goes {digest}{report}."))
