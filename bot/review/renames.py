"""Following a repository that was renamed or transferred.

The ledger knows a repository only by its name, which is also part of many keys, so all of them are rewritten.
The old name is kept too, since a clone's origin goes on using it.
"""

import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from sqlalchemy import String, cast, delete, update
from sqlmodel import Session, SQLModel, col, or_, select

from bot.errors import PrecedentError
from bot.forges.links import Link
from bot.memory.policy import ADMIN_ONLY
from bot.memory.rows import FORMER_NAMES, touch
from bot.services import Services
from bot.store import state
from bot.store.audit_tables import AuditCacheRow
from bot.store.pull_tables import PullCommentRow, PullRow, WatchRow
from bot.store.tables import CachedReplyRow, JobRow, MemoryRow, ReviewRow, StateRow
from bot.store.talk_tables import OfferRow, TurnRow

# The columns whose values are made from a repository's name, or hold such values.
_DERIVED: dict[type[SQLModel], tuple[str, ...]] = {
    ReviewRow: ("label", "subject", "link"),
    CachedReplyRow: ("subject",),
    PullRow: ("key", "subject", "link"),
    PullCommentRow: ("pull", "url"),
    TurnRow: ("channel",),
    OfferRow: ("channel", "intent"),
    JobRow: ("lane", "payload"),
    StateRow: ("key", "value"),
}
_MOST_ASKED = 20


class _Rewriter:
    def __init__(self, old: str, new: str, site: str = "") -> None:
        self._new = new
        # As one field of a key, or as the start of a path in an address or a file's key.
        name, before_path = re.escape(old), rf"\||^{re.escape(site)}" if site else r"\|"
        self._name = re.compile(rf"(^|[:|]){name}(?=$|[|#!@])|({before_path}){name}(?=/|$)")

    def word(self, text: str) -> str:
        return self._name.sub(lambda found: f"{found[1] or found[2] or ''}{self._new}", text)

    def __call__(self, value: Any) -> Any:
        """A text with a space in it is somebody's words, and stays. So do the admins' settings."""
        if isinstance(value, dict):
            return {self(key): each if key in ADMIN_ONLY else self(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self(each) for each in value]
        return self.word(value) if isinstance(value, str) and " " not in value else value


async def look_back(services: Services, link: Link) -> None:
    """A name that is new here may be the new name of a repository that has memories."""
    forge = services.forges[link.forge]
    for old in await services.ledger.read(_possible_former_names, link) if forge.api.is_set_up else ():
        with suppress(PrecedentError):
            if (await forge.repository(old)).name == link.repo:
                await services.ledger.write(follow, forge.pull_link(old, 0), link.repo)


def _possible_former_names(db: Session, link: Link) -> list[str]:
    """A rename keeps the owner, and a transfer keeps the rest."""
    fetched = select(ReviewRow.id).where(
        ReviewRow.repo == link.repo, col(ReviewRow.link)["repo"].as_string() != ""
    )
    if db.exec(fetched.where(ReviewRow.status != "queued")).first():
        return []
    owner, _, short = link.repo.rpartition("/")
    names = filter(None, db.exec(select(MemoryRow.repo).where(MemoryRow.repo != link.repo).distinct()))
    near = (name for name in names if name.rpartition("/")[0] == owner or name.endswith(f"/{short}"))
    return get_close_matches(link.repo, near, _MOST_ASKED, cutoff=0)


def follow(db: Session, link: Link, name: str) -> None:
    """The forge has said that the repository of this link now has this name."""
    old, former = link.repo, state.get(db, FORMER_NAMES)
    if old == name and name not in former:
        return
    former.pop(name, None)
    if old != name and _is_only_on(db, link):
        rewrite = _Rewriter(old, name, link.repo_url.removesuffix(old))
        _make_room(db, old, name, rewrite)
        _move_memories(db, old, name, rewrite)
        for model, columns in _DERIVED.items():
            holds_it = (cast(getattr(model, each), String).contains(old, autoescape=True) for each in columns)
            for row in db.exec(select(model).where(or_(*holds_it))).all():
                row.sqlmodel_update({each: rewrite(getattr(row, each)) for each in columns})
        db.flush()
        for table in SQLModel.metadata.tables.values():
            if "repo" in table.c:
                db.exec(update(table).where(table.c.repo == old).values(repo=name))
        db.expire_all()
        former = {was: name if now == old else now for was, now in former.items()} | {old: name}
    state.put(db, FORMER_NAMES, former)


def current_name(db: Session, repo: str | None) -> str | None:
    """Also brings along whatever has been taught since, under one of its old names."""
    former = state.get(db, FORMER_NAMES)
    name: str | None = former.get(repo or "", repo)
    for old in (was for was, now in former.items() if now == name):
        _move_memories(db, old, former[old], _Rewriter(old, former[old]))
    return name


def _is_only_on(db: Session, link: Link) -> bool:
    """The same name on another forge is another repository, which may be the one that the team means."""
    if watch := db.get(WatchRow, link.repo):
        return watch.forge == link.forge
    links = db.exec(select(ReviewRow.link).where(ReviewRow.repo == link.repo))
    return all(each["forge"] == link.forge for each in links if each)


def _move_memories(db: Session, old: str, new: str, rewrite: _Rewriter) -> None:
    rows = db.exec(select(MemoryRow).where(MemoryRow.repo == old)).all()
    for row in rows:
        row.repo, row.import_key, row.source_url = new, rewrite(row.import_key), rewrite(row.source_url)
        row.source = row.source and " ".join(map(rewrite.word, row.source.split(" ")))
        # The search index files a memory under its scope.
        row.version += 1
    if rows:
        touch(db, *rows)


def _make_room(db: Session, old: str, new: str, rewrite: _Rewriter) -> None:
    """Where both names have a record, the old one has the history, and the new one the latest options."""
    db.exec(delete(AuditCacheRow).where(col(AuditCacheRow.repo) == old))
    if (watch := db.get(WatchRow, old)) and (twin := db.get(WatchRow, new)):
        twin.sqlmodel_update(watch.model_dump(include={"pulls_cursor", "comments_cursor", "created_at"}))
        db.delete(watch)
    for model in (PullRow, StateRow):
        for key in db.exec(select(model.key).where(col(model.key).contains(old, autoescape=True))).all():
            if rewrite(key) != key and (other := db.get(model, rewrite(key))):
                db.delete(other)
    db.flush()
