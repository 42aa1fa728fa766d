"""Working out what a command, a mention or a direct message asks for."""

import asyncio
import re

from bot.app import reviews, verdicts
from bot.diffs.read import looks_like_code
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.memory.drafts import clean_repo
from bot.memory.imports.files import is_memory_file
from bot.slack import config
from bot.slack.blocks import Message, context, section
from bot.slack.connection.files import described
from bot.slack.connection.interaction import Interaction, Routes
from bot.slack.markup import code_block, escape
from bot.slack.memories import answers, digest, imports, teach
from bot.slack.reviews import details, requests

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


async def _help(ctx: Interaction, _: str) -> None:
    await ctx.answer(Message("How to use Precedent", [section(_HELP)]))


async def _ask(ctx: Interaction, question: str) -> None:
    if not question.strip():
        raise Refused("There is no question there. Try `/review ask what conventions have you learned?`.")
    await ctx.answer(await answers.answer(ctx, unwrap(question)))


async def _memory(ctx: Interaction, search: str) -> None:
    await ctx.answer(await answers.browse(ctx, unwrap(search).removeprefix("list").strip()))


async def _digest(ctx: Interaction, _: str) -> None:
    await digest.show_now(ctx)


async def _stats(ctx: Interaction, repo: str) -> None:
    figures = await verdicts.statistics(ctx.caller, unwrap(repo))
    blocks = [section(escape(figures.summary()))]
    blocks += [section(code_block(rows, 2800)) for rows in figures.tables(last_weeks=8)]
    blocks.append(
        context("A repeated rejection is of a kind that was already rejected in an earlier review.")
    )
    await ctx.answer(Message("Review statistics", blocks))


routes.commands |= {
    "help": _help,
    "ask": _ask,
    "teach": teach.teach_from_text,
    "mute": teach.mute,
    "memory": _memory,
    "digest": _digest,
    "stats": _stats,
    "config": config.configure,
}


async def _run_subcommand(ctx: Interaction, text: str, is_code: bool) -> bool:
    found = re.match(r"\s*([a-z]+):?(?:\s+(?![=(.])|$)", text, re.IGNORECASE)
    word, rest = (found[1].lower(), text[found.end() :]) if found else ("", "")
    # "Memory leaks: what do we do?" and "teach me about money" are questions, and must write nothing.
    is_question = word != "ask" and (
        re.match(r"(me|us)\b", rest) or (rest.rstrip().endswith("?") and word != "teach")
    )
    if word not in ctx.workspace.routes.commands or is_question or (is_code and word not in ("teach", "ask")):
        return False
    await ctx.workspace.routes.commands[word](ctx, rest)
    return True


async def _converse(ctx: Interaction, text: str) -> bool:
    """Answer the few everyday phrases that are neither a subcommand nor a question about memory."""
    said = text.strip()[:500]
    if _GREETING.match(said):
        await _help(ctx, "")
    elif named := _ONE_MEMORY.match(said):
        await ctx.answer(await answers.one(ctx, named[1]))
    elif lesson := _REMEMBER.match(text.strip()):
        await teach.teach_from_text(ctx, lesson[1])
    elif _WHY.match(said) or _AGAIN.match(said):
        latest = await reviews.in_thread(ctx.caller, ctx.request.origin.thread)
        if latest is None and len(said.split()) <= 3:
            raise Refused("There is no review in this thread. Ask me that in the thread of one.")
        if latest is None:
            return False
        await (details.why if _WHY.match(said) else requests.review_again)(ctx, latest)
    else:
        return False
    return True


@routes.on("command")
@routes.on("message")
async def interpret(ctx: Interaction) -> None:
    request = ctx.request
    is_code = await asyncio.to_thread(looks_like_code, request.text)
    if not request.files and await _run_subcommand(ctx, request.text, is_code):
        return
    options, text = requests.split_options(re.sub(r"^\s*review\s+(?=--|—)", "", request.text))
    is_code = await asyncio.to_thread(looks_like_code, text) if options else is_code
    files = [await described(ctx.workspace.gateway, file) for file in request.files]
    guidelines = [file for file in files if is_memory_file(file.name)]
    for file in guidelines:
        await imports.offer(ctx, file, clean_repo(options.get("repo")))
    # A picture that comes with words only illustrates them.
    patches = [
        f for f in files if f not in guidelines and not (text.strip() and f.name.lower().endswith(_PICTURES))
    ]
    if patches or is_code or ctx.services.forges.find_links(text):
        await requests.review_text(ctx, text, patches, options)
    elif not (guidelines or await _converse(ctx, text)):
        # With nothing to review, a request for a review gets advice, and anything else is a question.
        asks = text.rstrip().endswith("?") or (request.route == "message" and "://" not in text)
        if options or _REVIEW.match(text) or not asks:
            await requests.review_text(ctx, text, [], options)
        else:
            await _ask(ctx, text)
