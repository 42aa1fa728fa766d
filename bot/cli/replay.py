"""`precedent replay`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bot.cli import install
from bot.cli.options import Voice
from bot.cli.terminal import PARTIAL, Terminal
from bot.errors import Refused
from bot.kinds import KINDS, PROTECTED_KINDS, Reason
from bot.memory.words import count, table
from bot.replay.arms import Script, replay
from bot.replay.history import gather
from bot.replay.results import ARMS, COUNTS, MEASURES, Results, svg_chart, text_chart

_Runs = Sequence[dict[str, dict[str, Any]]]


def _span(values: Sequence[float]) -> str:
    low, high = min(values), max(values)
    return f"{low:,}" if low == high else f"{low:,}–{high:,}"


def _tables(runs: _Runs) -> list[str]:
    totals = [
        {"": name, **{f"memory {arm}": _span([run[arm][name] for run in runs]) for arm in ARMS}}
        for name in MEASURES
    ]
    kinds = sorted({kind for run in runs for arm in ARMS for kind in run[arm]["by_kind"]})
    by_kind = [
        {"kind": kind, "memory": arm}
        | {name: _span([run[arm]["by_kind"].get(kind, {}).get(name, 0) for run in runs]) for name in COUNTS}
        for kind in kinds
        for arm in ARMS
    ]
    return [table(rows) for rows in (totals, by_kind) if rows]


def _source(results: Results) -> str:
    return (
        f"Comments by {results.model} and built-in checks"
        if results.model
        else "Comments by built-in checks alone, with no model"
    )


def _show(terminal: Terminal, results: Results, series: dict[str, list[int]]) -> None:
    runs = results.counted()
    done = f"{len(series['on'])} of {count(len(results.labels), 'change')}, {count(len(runs), 'run')}"
    terminal.say(f"{done}. {_source(results)}; verdicts by a scripted team.", bold=True)
    terminal.say("\n" + "\n\n".join([*_tables(runs), *([text_chart(series)] if series["on"] else [])]))
    off, on = (sum(run[arm]["repeat_rejections"] for run in runs) for arm in ARMS)
    if off:
        terminal.say(
            f"\nRepeat rejections went from {off:,} to {on:,}: "
            f"{abs(1 - on / off):.0%} {'fewer' if on <= off else 'more'}."
        )
    for name, words in (
        ("partial_reviews", "left some code unread"),
        ("degraded_reviews", "ran with memory search down"),
    ):
        if affected := runs[0]["on"][name]:
            terminal.say(f"{count(affected, 'review')} {words}.")


async def run_replay(
    terminal: Terminal,
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="A git repository, a folder of diffs, or links.")
    ],
    last: Annotated[int, Option(min=1, help="How many of a repository's latest commits.")] = 30,
    merges: Annotated[bool, Option("--merges", help="Take only merge commits.")] = False,
    runs: Annotated[int, Option(min=1, help="Repeat it, and report ranges.")] = 1,
    accept: Annotated[
        list[str] | None, Option(metavar="KIND", help="Have the team also accept this kind.")
    ] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="KIND", help="Have the team reject this serious kind.")
    ] = None,
    reason: Annotated[Reason, Option(help="The reason that the team gives.")] = "not_relevant",
    voice: Voice = None,
    chart: Annotated[Path | None, Option(metavar="FILE.svg", help="Also write the chart as SVG.")] = None,
) -> int:
    added, removed = (
        {kind for text in texts or () for kind in text.split(",")} for texts in (accept, reject)
    )
    if unknown := (added | removed) - set(KINDS):
        raise Refused(f"{min(unknown)} is not a kind of finding. Choose from: {', '.join(KINDS)}.")
    if chart and (chart.is_dir() or not chart.absolute().parent.is_dir()):
        raise Refused(f"{chart} cannot be written. Name a file in a folder that exists.")
    async with install.opened(terminal) as caller:
        services = caller.services
        team = Script(
            tuple(sorted({*PROTECTED_KINDS, *added} - removed)),
            reason,
            voice or services.settings.voice,
            runs,
        )
        history = await gather(sources, services.forges, last=last, merges=merges)
        for label, why in history.left_out.items():
            terminal.note(f"Left out {label}: {why}")
        was_running = services.server is None or services.server.endpoint()
        try:
            results = await replay(services, history.changes, team, terminal.note)
        finally:
            if services.server and not was_running:
                await services.server.stop()
    series = {arm: results.counted()[0][arm]["running_repeat_rejections"] for arm in ARMS}
    terminal.emit(results.as_json() | {"left_out": history.left_out})
    _show(terminal, results, series)
    if chart:
        chart.write_text(svg_chart(series, _source(results)), encoding="utf-8")
    if results.paused:
        terminal.complain(f"{results.paused}. Run the same command again to resume.")
    return PARTIAL if results.paused else 0
