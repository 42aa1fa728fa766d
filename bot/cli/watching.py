"""`precedent watch`."""

from dataclasses import asdict

from bot.cli import install
from bot.cli.terminal import Terminal
from bot.watch import watching


async def add(
    terminal: Terminal, repo: str, post: str | None, status: str | None, daily_tokens: int | None
) -> None:
    async with install.opened(terminal) as caller:
        watch = await watching.add(caller, repo, post, status, daily_tokens)
    terminal.emit(asdict(watch))
    terminal.say(f"Watching {watch.words()}.")
    terminal.say("`precedent serve` does the work. What is already open waits for its next push.")
    if watch.post != "all" and not watch.channel:
        terminal.note(
            f"Nobody will see its findings until an admin runs `/review watch {watch.repo}` in Slack."
        )


async def remove(terminal: Terminal, repo: str) -> None:
    async with install.opened(terminal) as caller:
        name = await watching.remove(caller, repo)
    terminal.emit({"removed": name})
    terminal.say(f"No longer watching {name}.")


async def show(terminal: Terminal) -> None:
    async with install.opened(terminal) as caller:
        watches = await watching.visible(caller)
    for watch in watches:
        terminal.emit(asdict(watch))
        terminal.say(watch.words(), fg="red" if watch.error else None)
    if not watches:
        terminal.say("No repository is watched. Start with `precedent watch add acme/pay`.")
