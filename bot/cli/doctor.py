"""`precedent doctor`."""

from collections.abc import Awaitable

import aiohttp

from bot.cli import install
from bot.cli.terminal import Terminal
from bot.errors import PrecedentError, Refused
from bot.jobs.digests import digest_trigger
from bot.operating.health import probe_ledger
from bot.services import Services
from bot.slack.connection.gateway import OPTIONAL_SCOPES, SCOPES, Gateway
from bot.watch import watching


async def _slack(services: Services) -> str:
    settings = services.settings
    if not (settings.slack_bot_token or settings.slack_app_token) and await watching.every(services):
        return "It is not set up, so `serve` only watches pull requests."
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=15), trust_env=True) as session:
        gateway = Gateway(settings, session)
        await gateway.sign_in()
        if gateway.scopes is not None and (missing := sorted(SCOPES - gateway.scopes)):
            raise Refused(
                f"The app lacks {', '.join(missing)}. Update it from manifest.yml and reinstall it."
            )
        await gateway.socket_address()
    granted = OPTIONAL_SCOPES.keys() if gateway.scopes is None else gateway.scopes
    notes = [f" Without {scope}, {loss}." for scope, loss in OPTIONAL_SCOPES.items() if scope not in granted]
    advice = " These are optional. To add them, update the app from manifest.yml." if notes else ""
    return f"Both tokens work for {gateway.workspace or gateway.team}.{''.join(notes)}{advice}"


async def _model(services: Services) -> str:
    if services.model is None:
        return "None is set, so only checks run. Set GROQ_API_KEY to have a model read the code too."
    notes = await services.model.probe()
    return (
        f"{services.model.name} answers, "
        f"with up to {await services.model.request_limit():,} tokens a request."
    ) + "".join(f" {note}" for note in notes)


async def _search(services: Services) -> str:
    await services.index.start()
    if (unrelated := await services.index.probe()) >= services.settings.answer_similarity:
        raise Refused(
            f"Its embedding model scores two unrelated sentences {unrelated:.2f}, so nearly anything would "
            "match. Set PRECEDENT_ANSWER_SIMILARITY above that, and PRECEDENT_TWIN_SIMILARITY higher still."
        )
    return "A sentence was stored and found again."


async def _digest(services: Services) -> str:
    trigger = digest_trigger(services.settings.digest_cron, services.settings.timezone)
    due = trigger.get_next_fire_time(None, services.clock.now())
    if due is None:
        raise Refused("PRECEDENT_DIGEST_CRON never falls due. Give five cron fields, such as `0 9 * * mon`.")
    return f"Next due {due:%a %d %b %H:%M %Z}."


async def _tried(name: str, attempt: Awaitable[str]) -> tuple[str, bool, str]:
    try:
        return name, True, await attempt
    except PrecedentError as error:
        return name, False, str(error)


async def examine(terminal: Terminal) -> int:
    failures = 0

    def report(name: str, ok: bool, detail: str) -> None:
        nonlocal failures
        failures += not ok
        terminal.emit({"name": name, "ok": ok, "detail": detail})
        terminal.say(f"{'ok' if ok else 'FAIL':4}  {name:13}  {detail}", fg=None if ok else "red")

    async with install.opened(terminal) as caller:
        services = caller.services
        for name, probe in (
            ("Ledger", probe_ledger),
            ("Slack", _slack),
            ("Model", _model),
            ("Digest", _digest),
        ):
            report(*await _tried(name, probe(services)))
        for result in await services.forges.probe(await watching.addresses(services)):
            report(*result)
        report(*await _tried("Memory search", _search(services)))
    return 1 if failures else 0
