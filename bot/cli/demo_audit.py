"""The demo's audit: a small codebase drifts away from two rules."""

from pathlib import Path

from bot.caller import Caller
from bot.cli.memory.auditing import show_audit
from bot.cli.terminal import Terminal
from bot.memory import memories
from bot.memory.drafts import Draft
from bot.memory.records import Memory, Scope
from bot.upkeep import check_offers
from bot.upkeep.audit import audits
from bot.upkeep.audit.sources import plain_folder

_REPO = "acme/shop"
_RULES = ("Use `datetime.now(UTC)` instead of `datetime.utcnow()`.", "Send mail through `queue_letter()`.")
_STAMP = "from datetime import datetime\n\ncreated = datetime.utcnow()\n"
_AT_FIRST = {"mail.py": "def queue_letter(to):\n    ...\n", "orders.py": _STAMP}
_LATER = {
    "mail.py": "def send_later(to):\n    ...\n",
    "carts.py": _STAMP,
    "refunds.py": _STAMP,
    "tax.py": _STAMP,
}


async def play_audit(terminal: Terminal, caller: Caller, folder: Path) -> list[Memory]:
    """`folder` must not exist yet. Returns the rules that it taught."""
    folder.mkdir()
    taught = [await memories.teach(caller, Draft(text, scope=Scope(_REPO))) for text in _RULES]
    for memory in taught:
        terminal.say(f"Remembered as {memory.id}: {memory.text}")
    _write(folder, _AT_FIRST)
    with plain_folder(folder, _REPO) as code:
        offer = await check_offers.offer(caller, taught[0], code)
        await memories.set_check(caller, taught[0].id, offer.draft.check)
        terminal.say(f"{taught[0].id} became a check, with no model. {offer.preview.summary}")
        await audits.audit(caller, code)
    _write(folder, _LATER)
    terminal.say("\nThe code moves on.\n\n> precedent audit", fg="green")
    with plain_folder(folder, _REPO) as code:
        show_audit(terminal, await audits.audit(caller, code))
    return taught


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)
