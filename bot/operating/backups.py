"""Copying the ledger to a file, and back."""

from contextlib import closing
from pathlib import Path

from bot.errors import Refused
from bot.services import open_ledger, prepare_home
from bot.settings import Settings
from bot.store import copying


def back_up(settings: Settings, file: Path) -> None:
    with closing(open_ledger(settings)) as ledger:
        try:
            copying.back_up(ledger, file)
        except OSError as error:
            raise Refused(f"{file} cannot be written ({error.strerror}). Choose another place.") from None


def restore(settings: Settings, file: Path) -> Path | None:
    """If the backup took the place of a damaged ledger, returns where that is now kept."""
    try:
        if not settings.database_url:
            prepare_home(settings.home)
            return copying.restore_sqlite(settings.home / "ledger.db", file)
        with closing(open_ledger(settings)) as ledger:
            copying.restore(ledger, file)
    except OSError as error:
        raise Refused(f"{file} cannot be read ({error.strerror}). Check the path.") from None
    return None
