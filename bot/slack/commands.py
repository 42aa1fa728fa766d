"""Working out what a command, a mention or a direct message asks for."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from bot.diffs.read import looks_like_code
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.memory.drafts import clean_repo
from bot.memory.imports import is_memory_file
from bot.review import records, stats
from bot.slack import answers, config, digest, explain, imports, reviewing, teach
from bot.slack.blocks import Message, code_block, context, escape, section
from bot.slack.files import described
from bot.slack.visit import Routes, Visit

routes = Routes()

_HELP = """\
*I review code, and remember what this team decides.*
• `/review` with a diff or a pull request link. On its own, it opens a form that also takes a file.
• `/review ask how do we store money?` answers from stored memory only.
• `/review teach` with a rule, or on its own for a form.
• `/review memory` lists what I know. Add words to search it.
• `/review mute naming` hides one kind of minor finding.
• `/review digest` shows the memories that need a look.
• `/review stats` counts findings and verdicts.
• `/review config` sets this channel's repository and voice, and where the digest goes.
You can also mention me or message me. Attach a patch to have it reviewed, \
or an AGENTS.md to import its rules. In a review's thread, ask me "why?"."""
_FOLLOW_UP = re.compile(
    r"\W*(?:(?P<why>why)(?: (?:is )?(?:this|that|so))?|(?:re-?review|review again|again)(?: please)?)\W*",
    re.I,
)
_ASKS_FOR_REVIEW = re.compile(r"\W*(?:please |(?:can|could) you (?:please )?)?review\b", re.IGNORECASE)


async def _help(visit: Visit, _: str) -> None:
    await visit.answer(Message("How to use Precedent", [section(_HELP)]))


async def _ask(visit: Visit, question: str) -> None:
    if not question.strip():
        raise Refused("There is no question there. Try `/review ask what conventions have you learned?`.")
    await visit.answer(await answers.answer(visit, unwrap(question)))


async def _memory(visit: Visit, search: str) -> None:
    await visit.answer(await answers.browse(visit, unwrap(search).removeprefix("list").strip()))


async def _digest(visit: Visit, _: str) -> None:
    await digest.show_now(visit)


async def _stats(visit: Visit, repo: str) -> None:
    chosen = clean_repo(unwrap(repo))
    visit.actor.require_repo(chosen)
    figures = await visit.services.ledger.read(stats.collect, visit.actor.viewer, chosen)
    blocks = [section(escape(figures.summary()))]
    blocks += [section(code_block(rows, 2800)) for rows in figures.tables(last_weeks=8)]
    blocks.append(
        context("A repeated rejection is of a kind that was already rejected in an earlier review.")
    )
    await visit.answer(Message("Review statistics", blocks))


_WORDS: dict[str, Callable[[Visit, str], Awaitable[None]]] = {
    "help": _help,
    "ask": _ask,
    "teach": teach.teach_from_text,
    "mute": teach.mute,
    "memory": _memory,
    "digest": _digest,
    "stats": _stats,
    "config": config.configure,
}


async def _run_subcommand(visit: Visit, text: str, is_code: bool) -> bool:
    found = re.match(r"\s*([a-z]+):?(?:\s+(?![=(.])|$)", text, re.IGNORECASE)
    word, rest = (found[1].lower(), text[found.end() :]) if found else ("", "")
    # In a message, "memory leaks: what do we do?" is a question, and nobody means it to write anything.
    is_question = visit.request.route == "message" and rest.rstrip().endswith("?") and word != "ask"
    if word not in _WORDS or is_question or (is_code and word not in ("teach", "ask")):
        return False
    await _WORDS[word](visit, rest)
    return True


@routes.on("command")
async def command(visit: Visit) -> None:
    options, text = reviewing.split_options(visit.request.text)
    if options or not await _run_subcommand(visit, text, await asyncio.to_thread(looks_like_code, text)):
        await reviewing.review_text(visit, text, [], options)


@routes.on("message")
async def message(visit: Visit) -> None:
    request = visit.request
    options, text = reviewing.split_options(re.sub(r"^\s*review\s+(?=--|—)", "", request.text))
    is_code = await asyncio.to_thread(looks_like_code, text)
    files = [await described(visit.desk.gateway, file) for file in request.files]
    if guidelines := [file for file in files if is_memory_file(file.name)]:
        for file in guidelines:
            await imports.offer(visit, file, clean_repo(options.get("repo")))
        if patches := [file for file in files if file not in guidelines]:
            await reviewing.review_text(visit, "", patches, options)
    elif files:
        await reviewing.review_text(visit, text, files, options)
    elif not (await _follow_up(visit, text) or await _run_subcommand(visit, text.strip() or "help", is_code)):
        has_link = "://" in text or visit.services.forges.find_links(text)
        if is_code or has_link or options or _ASKS_FOR_REVIEW.match(text):
            await reviewing.review_text(visit, text, [], options)
        else:
            await _ask(visit, text)


async def _follow_up(visit: Visit, text: str) -> bool:
    """Asking why, or for another look, in a review's thread."""
    found = _FOLLOW_UP.fullmatch(text[:60])
    if not found:
        return False
    latest = await visit.services.ledger.read(
        records.review_in_thread, visit.channel, visit.request.origin.thread or ""
    )
    if latest is None:
        raise Refused("There is no review in this thread. Ask me that in the thread of one.")
    review = await reviewing.clicked_review(visit, latest.id)
    await (explain.why(visit, review) if found["why"] else reviewing.review_again(visit, review))
    return True
