"""`precedent watch`."""

from dataclasses import asdict
from typing import Annotated, Literal

from typer import Argument, Option

from bot.cli import install
from bot.cli.terminal import Terminal
from bot.watch import watching

Watched = Annotated[str, Argument(metavar="REPO", help="A name such as acme/pay, or its address.")]


async def add(
    terminal: Terminal,
    repo: Watched,
    post: Annotated[
        Literal["all", "accepted", "none"] | None,
        Option(help="Which findings go on the pull request. Without a Slack channel, the default is all."),
    ] = None,
    status: Annotated[
        Literal["off", "on", "low", "medium", "high", "critical"] | None,
        Option(help="Set a commit status. A severity makes it fail on such a finding, or a worse one."),
    ] = None,
    daily_tokens: Annotated[
        int | None, Option(min=0, max=10**9, metavar="N", help="The most that pushes may spend in a day.")
    ] = None,
    memory_file: Annotated[
        Literal["on", "off"] | None,
        Option(help="Keep a pull request open that brings .precedent/memory.jsonl up to date."),
    ] = None,
) -> None:
    async with install.opened(terminal) as caller:
        watch = await watching.add(caller, repo, post, status, daily_tokens, memory_file)
    terminal.emit(asdict(watch))
    terminal.say(f"Watching {watch.words()}.")
    terminal.say("`precedent serve` does the work. What is already open waits for its next push.")
    if watch.post != "all" and not watch.channel:
        terminal.note(
            f"Nobody will see its findings until an admin runs `/review watch {watch.repo}` in Slack."
        )


async def remove(terminal: Terminal, repo: Watched) -> None:
    async with install.opened(terminal) as caller:
        name = await watching.remove(caller, repo)
    terminal.emit({"removed": name})
    terminal.say(f"No longer watching {name}.")


async def show(terminal: Terminal) -> None:
    async with install.opened(terminal) as caller:
        watches = await watching.visible(caller)
    for watch in watches:
        terminal.emit(asdict(watch))
        terminal.say(watch.words(), fg="red" if watch.error or watch.faults else None)
    if not watches:
        terminal.say("No repository is watched. Start with `precedent watch add acme/pay`.")
