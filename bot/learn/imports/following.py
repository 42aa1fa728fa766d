"""What the ledger remembers about each imported file besides its rules. Wordings are kept only as hashes."""

from collections.abc import Callable
from datetime import datetime

from pydantic import BaseModel
from sqlmodel import Session

from bot.learn.imports.entries import place_of
from bot.memory.records import Scope
from bot.store import state

_LEARNED = "learned-repositories"


class FileState(BaseModel):
    name: str = ""
    learned: bool = False
    """Whether it came with its whole repository, so that its deletion is followed."""
    declined: bool = False
    declined_rules: set[str] = set()
    passed_over: set[str] = set()
    """Statements that were judged to be no rule. A sync does not judge them again."""


class Update(BaseModel):
    at: datetime
    text: str
    """It names files and memories, and quotes neither."""
    number: int | None = None
    """Its import, unless files were only renamed."""


class Following(BaseModel):
    """How a learned repository is kept up with."""

    person: str = ""
    """Who learned it last."""
    forge: str | None = None
    reachable: bool = True
    """False when the same name on a forge might be a stranger's repository."""
    sha: str | None = None
    updates: list[Update] = []


def place_in(key: str) -> str:
    return "|".join(key.split("|")[:2]) + "|"


def file_states(db: Session, place: str) -> dict[str, FileState]:
    return {key: FileState.model_validate(each) for key, each in state.get(db, f"imported:{place}").items()}


def save_file_states(db: Session, changes: dict[str, FileState | None]) -> dict[str, FileState | None]:
    """None deletes. Returns the changes that would put things back."""
    former: dict[str, FileState | None] = {}
    for place in set(map(place_in, changes)):
        states = file_states(db, place)
        own = {
            key: each for key, each in changes.items() if key.startswith(place) and each != states.get(key)
        }
        former |= {key: states.get(key) for key in own}
        merged = {key: each.model_dump(mode="json") for key, each in (states | own).items() if each}
        state.put(db, f"imported:{place}", merged)
    return former


def pass_over(db: Session, rules: list[tuple[str, str]]) -> None:
    """Keeps these rules, each a file's key and a wording's hash, from coming back at the next sync."""
    places = {place_in(key) for key, _ in rules}
    states = {key: each for place in places for key, each in file_states(db, place).items()}
    for key, text_hash in rules:
        states.setdefault(key, FileState(learned=True)).passed_over.add(text_hash)
    save_file_states(db, dict(states))


def learned_repositories(db: Session) -> list[Scope]:
    """Those whose guideline files are followed."""
    return [Scope(repo, conversation=conversation) for repo, conversation in state.get(db, _LEARNED).values()]


def of_repository(db: Session, scope: Scope) -> Following:
    return Following.model_validate(state.get(db, f"following:{place_of(scope)}"))


def change_following(db: Session, scope: Scope, how: Callable[[Following], Following]) -> None:
    state.put(db, f"following:{place_of(scope)}", how(of_repository(db, scope)).model_dump(mode="json"))


def set_learned(db: Session, scope: Scope, learned: bool) -> bool:
    """Starts or stops following a repository, and returns whether that changed anything."""
    known = state.get(db, _LEARNED)
    was_learned = known.pop(place_of(scope), None) is not None
    state.put(db, _LEARNED, known | ({place_of(scope): [scope.repo, scope.conversation]} if learned else {}))
    return was_learned != learned
