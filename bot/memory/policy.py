"""What `/review config` sets: each channel's defaults, and the limits that admins place."""

import re
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session

from bot.errors import Refused
from bot.kinds import VOICES, Voice
from bot.memory.actors import ALL_RIGHTS, Actor, Right, id_of
from bot.memory.drafts import clean_repo
from bot.memory.records import Viewer
from bot.store import state

ADMIN_ONLY = ("repos", "default_repos", "forgetters", "importers", "team_writers")


class ChannelPolicy(BaseModel):
    repo: str | None = None
    voice: Voice | None = None
    repos: list[str] | None = None
    """The repositories allowed here. None follows the team's default."""


class TeamPolicy(BaseModel):
    """An empty list of people means everyone. Admins are always included."""

    digest_channel: str | None = None
    first_channel: str | None = None
    weekly_report: bool = False
    default_repos: list[str] | None = None
    forgetters: list[str] = []
    importers: list[str] = []
    team_writers: list[str] = []

    @property
    def digest_goes_to(self) -> str | None:
        return self.digest_channel or self.first_channel


def team(db: Session) -> TeamPolicy:
    return TeamPolicy.model_validate(state.get(db, "team"))


def channel(db: Session, channel_id: str | None) -> ChannelPolicy:
    return ChannelPolicy.model_validate(state.get(db, f"channel:{channel_id}") if channel_id else {})


def viewer_in(db: Session, channel_id: str | None, private: bool) -> Viewer:
    repos = channel(db, channel_id).repos
    repos = team(db).default_repos if repos is None else repos
    return Viewer(channel_id if private else None, None if repos is None else tuple(repos))


def actor_in(db: Session, signature: str, is_admin: bool, channel_id: str | None, private: bool) -> Actor:
    rules = team(db)

    named: dict[Right, list[str]] = {
        "forget": rules.forgetters,
        "import": rules.importers,
        "write_team": rules.team_writers,
    }
    withheld = {right for right, people in named.items() if people and id_of(signature) not in people}
    rights = ALL_RIGHTS if is_admin else ALL_RIGHTS - withheld - {"admin"}
    return Actor(signature, viewer_in(db, channel_id, private), rights)


def note_public_channel(db: Session, channel_id: str) -> None:
    state.update(db, "team", lambda rules: rules.setdefault("first_channel", channel_id))


def parse_repos(text: str) -> list[str] | None:
    names = text.lower().replace(",", " ").split()
    if names in ([], ["all"]):
        return None
    if names == ["none"]:
        return []
    if not all(re.fullmatch(r"[\w.*/-]+", name) for name in names):
        raise Refused("List repositories as owner/name or owner/*, or write `all` or `none`.")
    return names


def configure(db: Session, channel_id: str, changes: dict[str, Any], actor: Actor) -> None:
    """`changes` holds fields of either policy."""
    if changes.keys() & ADMIN_ONLY:
        actor.require("admin")
    if "repo" in changes:
        changes = changes | {"repo": clean_repo(changes["repo"])}
        if "admin" not in actor.rights:
            actor.require_repo(changes["repo"])
    if changes.get("voice") not in (None, *VOICES):
        raise Refused(f"That is not a voice. Choose from: {', '.join(VOICES)}.")
    for key, model in ((f"channel:{channel_id}", ChannelPolicy), ("team", TeamPolicy)):
        own = {name: value for name, value in changes.items() if name in model.model_fields}
        state.put(db, key, state.get(db, key) | own)
