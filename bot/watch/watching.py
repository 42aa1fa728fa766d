"""Choosing the repositories whose pull requests are reviewed unasked, and the channels whose links are."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from bot.caller import Caller
from bot.errors import NotAllowed, Refused
from bot.forges.links import Link
from bot.kinds import SEVERITIES
from bot.memory import policy
from bot.review import renames
from bot.services import Services
from bot.store import state
from bot.store.pull_tables import PullRow, WatchRow
from bot.watch import moving, tracking

_POSTING = {
    "none": "posts nothing on them",
    "accepted": "posts the findings that someone accepts",
    "all": "posts every finding",
}
_STATUSES = ("off", "on", *SEVERITIES)
_LINK_CHANNELS = "link channels"
_FREE_PLAN_SHARE = 100_000
"""Half of what Groq's free plan gives a whole account in a day. The rest is kept for people's requests."""


@dataclass(frozen=True, slots=True)
class Watch:
    repo: str
    forge: str
    post: str
    channel: str | None
    status: str
    daily_tokens: int
    shares_tokens: bool
    memory_file: bool
    error: str | None
    faults: list[str]
    """What holds up the work on its open pull requests. That work is tried again."""

    def words(self) -> str:
        status = {"off": "", "on": " · sets a commit status"}.get(
            self.status, f" · sets a commit status that fails at {self.status}"
        )
        trouble = [f"the last poll failed: {self.error}"] if self.error else []
        if self.faults:
            more = f" (and {len(self.faults) - 1} more)" if self.faults[1:] else ""
            trouble.append(f"will try again: {self.faults[0]}{more}")
        fresh = " · keeps the memory file up to date" if self.memory_file else ""
        shared = ", for all watches together on the model's free plan" if self.shares_tokens else ""
        cap = f"up to {self.daily_tokens:,} tokens a day{shared}"
        settings = f"reviews pull requests and {_POSTING[self.post]}{status}{fresh}"
        return " · ".join([self.repo, settings, cap, *trouble])


async def daily_cap(services: Services, row: WatchRow) -> tuple[int, bool]:
    """The most that pushes may spend in a day, and whether all watched repositories share it."""
    settings, model = services.settings, services.model
    if row.daily_tokens is not None:
        return row.daily_tokens, False
    if model and "watch_tokens" not in settings.model_fields_set and await model.is_free_plan():
        return _FREE_PLAN_SHARE, True
    return settings.watch_tokens, False


def _require_admin(caller: Caller) -> None:
    if "admin" not in caller.actor.rights:
        raise NotAllowed("Only a workspace admin can choose which repositories are watched. Ask one.")


async def add(
    caller: Caller,
    name: str,
    post: str | None = None,
    status: str | None = None,
    daily_tokens: int | None = None,
    memory_file: str | None = None,
) -> Watch:
    """Start watching, in the caller's channel if they have one. For a watched one, change what is given."""
    _require_admin(caller)
    if post not in (None, *_POSTING):
        raise Refused("Posting is none, accepted or all. Choose one of those.")
    if status not in (None, *_STATUSES):
        raise Refused(f"The commit status is one of: {', '.join(_STATUSES)}. Choose one of those.")
    if memory_file not in (None, "on", "off"):
        raise Refused("Keeping the memory file up to date is on or off. Choose one of those.")
    repo = await caller.services.forges.locate(name)
    caller.actor.require_repo(repo.name)
    forge = caller.services.forges[repo.forge]
    if not forge.api.credentials.are_set:
        raise Refused(f"Watching {repo.name} needs a token. Set {forge.api.service.token_setting}.")
    await renames.look_back(caller.services, forge.pull_link(repo.name, 0))
    # The place is marked now, so that what is opened before `serve` next polls counts as new.
    news = await forge.poll(repo.name, None, None)
    changes: dict[str, Any] = {"post": post, "status": status, "daily_tokens": daily_tokens}
    changes["memory_file"] = memory_file and memory_file == "on"
    changes = {field: value for field, value in changes.items() if value is not None}
    if caller.channel:
        changes |= {"channel": caller.channel, "conversation": caller.viewer.conversation}

    def save(db: Session) -> None:
        if (row := db.get(WatchRow, repo.name)) is None:
            row = WatchRow(
                repo=repo.name, forge=repo.forge, post="accepted" if caller.channel else "all",
                added_by=caller.actor.signature, created_at=caller.now,
                pulls_cursor=news.pulls_cursor, comments_cursor=news.comments_cursor,
            )  # fmt: skip
            for pull in news.pulls:
                known = tracking.row_of(db, pull.link)
                known.state, known.head = pull.state, None if pull.draft else pull.sha
                known.sha, known.base = pull.sha, pull.base_branch
                known.unreviewed = tracking.why_skipped(pull)
        elif row.forge != repo.forge:
            raise Refused(f"{repo.name} is watched on another forge. Stop watching that one first.")
        db.add(row.sqlmodel_update(changes))
        moving.keep_findings(db, row)
        if row.status != "off" or post:
            for key in db.exec(select(PullRow.key).where(PullRow.repo == row.repo, PullRow.state == "open")):
                tracking.queue_sync(db, key, caller.now)
        if caller.channel and not caller.viewer.conversation:
            policy.note_public_channel(db, caller.channel)

    await caller.write("watch", save, "admin")
    return next(watch for watch in await every(caller.services) if watch.repo == repo.name)


async def remove(caller: Caller, name: str) -> str:
    """It asks no forge, since the repository may be gone. Its findings and outcomes stay."""
    _require_admin(caller)
    wanted = name.strip().lower().rstrip("/").removesuffix(".git")

    def delete(db: Session) -> str:
        for row in db.exec(select(WatchRow)):
            if wanted == row.repo or (":" in wanted and wanted.endswith((f"/{row.repo}", f":{row.repo}"))):
                db.delete(row)
                return row.repo
        raise Refused("That repository is not watched. Use a name from the list of watched ones.")

    return await caller.write("unwatch", delete, "admin")


async def rows(services: Services) -> list[WatchRow]:
    return await services.ledger.read(lambda db: list(db.exec(select(WatchRow).order_by(col(WatchRow.repo)))))


async def every(services: Services) -> list[Watch]:
    def held_up(db: Session) -> dict[str, list[str]]:
        faults: dict[str, list[str]] = defaultdict(list)
        query = select(PullRow.repo, PullRow.link, PullRow.faults).where(PullRow.state == "open")
        for repo, link, texts in db.exec(query.order_by(col(PullRow.key))):
            faults[repo] += [f"{Link(**link).label} {text}" for text in dict.fromkeys(texts.values())]
        return faults

    faults = await services.ledger.read(held_up)
    watches = []
    for row in await rows(services):
        choices = row.repo, row.forge, row.post, row.channel, row.status, *await daily_cap(services, row)
        watches.append(Watch(*choices, row.memory_file, row.error, faults[row.repo]))
    return watches


async def visible(caller: Caller) -> list[Watch]:
    return [watch for watch in await every(caller.services) if caller.viewer.may_use(watch.repo)]


async def watched(services: Services) -> list[str]:
    return [row.repo for row in await rows(services)]


async def addresses(services: Services) -> list[str]:
    """Unlike a name, an address says which forge it is on."""
    return [services.forges[row.forge].pull_link(row.repo, 0).repo_url for row in await rows(services)]


async def set_link_reviews(caller: Caller, wanted: bool) -> None:
    """Whether a pull request link that is posted in the caller's channel is reviewed."""
    change = {caller.channel or "": wanted}
    await caller.write("links", lambda db: state.update(db, _LINK_CHANNELS, lambda on: on.update(change)))


async def reviews_links(services: Services, channel: str) -> bool:
    return bool((await services.ledger.read(state.get, _LINK_CHANNELS)).get(channel))
