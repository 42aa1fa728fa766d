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
_POLITE = r"\W*(?:(?:hey|hi|please|pls|can you|could you)\W+)*"
_WHY = re.compile(rf"{_POLITE}(?:why|explain)\b(?:\W*$|.*\b(?:this|that|it|these|so|flag\w*|F\d+)\b)", re.I)
_AGAIN = re.compile(
    rf"{_POLITE}(?:re-?review\b.{{0,20}}|(?:(?:review|look)\b.{{0,20}})?again\W*(?:please\W*)?)$", re.I
)
_REVIEW = re.compile(rf"{_POLITE}(?:help me )?review\b", re.I)
_GREETING = re.compile(r"\W*(?:hi|hello|hey|help|what can you do|who are you|how do i use you)?\W*$", re.I)
_ONE_MEMORY = re.compile(
    rf"{_POLITE}(?:(?:show|open|edit|forget|delete|what is|what's)(?: me)? )?(M\d+)\W*$", re.I
)
_REMEMBER = re.compile(rf"{_POLITE}remember(?: that|:) ([^?]+)$", re.I)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic")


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
    # "Memory leaks: what do we do?" and "teach me about money" are questions, and must write nothing.
    is_question = word != "ask" and (
        re.match(r"(me|us)\b", rest) or (rest.rstrip().endswith("?") and word != "teach")
    )
    if word not in _WORDS or is_question or (is_code and word not in ("teach", "ask")):
        return False
    await _WORDS[word](visit, rest)
    return True


async def _converse(visit: Visit, text: str) -> bool:
    """Answer the few everyday phrases that are neither a subcommand nor a question about memory."""
    said = text.strip()[:500]
    if _GREETING.match(said):
        await _help(visit, "")
    elif named := _ONE_MEMORY.match(said):
        await visit.answer(await answers.one(visit, named[1]))
    elif lesson := _REMEMBER.match(text.strip()):
        await teach.teach_from_text(visit, lesson[1])
    elif _WHY.match(said) or _AGAIN.match(said):
        thread = visit.request.origin.thread or ""
        latest = await visit.services.ledger.read(records.review_in_thread, visit.channel, thread)
        if latest is None and len(said.split()) <= 3:
            raise Refused("There is no review in this thread. Ask me that in the thread of one.")
        if latest is None:
            return False
        review = await reviewing.clicked_review(visit, latest.id)
        await (explain.why if _WHY.match(said) else reviewing.review_again)(visit, review)
    else:
        return False
    return True


@routes.on("command")
@routes.on("message")
async def interpret(visit: Visit) -> None:
    request = visit.request
    is_code = await asyncio.to_thread(looks_like_code, request.text)
    if not request.files and await _run_subcommand(visit, request.text, is_code):
        return
    options, text = reviewing.split_options(re.sub(r"^\s*review\s+(?=--|—)", "", request.text))
    is_code = await asyncio.to_thread(looks_like_code, text) if options else is_code
    files = [await described(visit.desk.gateway, file) for file in request.files]
    guidelines = [file for file in files if is_memory_file(file.name)]
    for file in guidelines:
        await imports.offer(visit, file, clean_repo(options.get("repo")))
    # A picture that comes with words only illustrates them.
    patches = [
        f for f in files if f not in guidelines and not (text.strip() and f.name.lower().endswith(_PICTURES))
    ]
    if patches or is_code or visit.services.forges.find_links(text):
        await reviewing.review_text(visit, text, patches, options)
    elif not (guidelines or await _converse(visit, text)):
        # With nothing to review, a request for a review gets advice, and anything else is a question.
        asks = text.rstrip().endswith("?") or (request.route == "message" and "://" not in text)
        if options or _REVIEW.match(text) or not asks:
            await reviewing.review_text(visit, text, [], options)
        else:
            await _ask(visit, text)
