"""Working out what a command, a mention or a direct message asks for."""

import asyncio
import re
from difflib import get_close_matches

from bot.diffs.read import looks_like_code
from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.learn.imports.files import is_memory_file
from bot.memory.drafts import clean_repo
from bot.memory.search.words import terms
from bot.slack import config
from bot.slack.blocks import Message, section
from bot.slack.connection.files import described
from bot.slack.connection.interaction import Interaction, Routes, Subcommand
from bot.slack.learn import imports
from bot.slack.memory import teach
from bot.slack.review import requests
from bot.slack.talk import questions
from bot.talk.commands import is_question, is_remember, is_sentence

routes = Routes()

_INTRODUCTION = """\
*I review code, and remember what this team decides.*
• `/review` with a diff or a pull request link. On its own, it opens a form that also takes a file."""
_TALKING = """\
Or mention me, or message me, in your own words. State a rule and I offer to save it. In a review's thread, \
object, agree, ask about the code or say that it is fixed. Attach a patch to have it reviewed, or an \
AGENTS.md to import its rules. *Remember this*, in a message's menu, saves what someone else said, or what \
a thread decided."""
_TERMS = """\
*Voice* sets the model's tone and what it puts first: `strict` correctness, `pragmatic` what could break \
in production, `security` what could be abused. Try `/review --voice strict` with a diff.
*The digest* is a regular post, weekly by default, that asks about memories that look stale, \
disputed or duplicated. Nothing is removed until a person decides."""
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic")


async def _help(ctx: Interaction, _: str = "") -> None:
    # The everyday commands, which are this module's, come first.
    commands = routes.commands | ctx.workspace.routes.commands
    lines = [f"• {each.help}" for each in commands.values() if each.help]
    blocks = [section("\n".join([_INTRODUCTION, *lines])), section(_TALKING), section(_TERMS)]
    await ctx.answer(Message("How to use Precedent", blocks))


async def _ask(ctx: Interaction, question: str) -> None:
    if not question.strip():
        raise Refused("There is no question there. Try `/review ask what conventions have you learned?`.")
    await ctx.later("ask", unwrap(question))


async def _memory(ctx: Interaction, search: str) -> None:
    await ctx.answer(await questions.browse(ctx, re.sub(r"^(?:list|search)(?:\s+|$)", "", unwrap(search))))


_FEW_WORDS = r"(?:\S+\s*){0,3}+"
routes.commands |= {
    "help": Subcommand(_help, takes=r"\w*\W*"),
    "ask": Subcommand(_ask, "`/review ask how do we store money?` answers from stored memory only."),
    "teach": Subcommand(teach.teach_from_text, "`/review teach` with a rule, or on its own for a form."),
    "memory": Subcommand(
        _memory, "`/review memory` lists what I know. Add words to search it.", f"list .*|{_FEW_WORDS}"
    ),
    "mute": Subcommand(teach.mute, "`/review mute naming` hides one kind of minor finding."),
    "unmute": Subcommand(teach.unmute, "`/review unmute naming` shows that kind again."),
    "config": Subcommand(
        config.configure,
        "`/review config` has the settings: this channel's repository and voice, and where the digest goes.",
        r"(?:repo|voice|digest|report)[\s=]+\S+\s*|allow\s.*|\S*\s*",
    ),
}


def _first_word(text: str) -> tuple[str, str]:
    found = re.match(r"\s*(?:--?|/)?([a-z]+):?(?:\s+(?![=(]|\.\w+\()|$)", text, re.IGNORECASE)
    return (found[1].lower(), text[found.end() :]) if found else ("", "")


async def _run_subcommand(ctx: Interaction, text: str, is_code: bool) -> bool:
    word, rest = _first_word(text)
    command = ctx.workspace.routes.commands.get(word)
    if command is None or (is_code and word not in ("teach", "ask")):
        return False
    if word == "teach" and re.match(r"(?:me|us)(?:\s|$)", rest):
        await _ask(ctx, text)
        return True
    # "Memory leaks: what do we do?" is a question, and must write nothing.
    asks = rest.rstrip().endswith("?") and word not in ("ask", "teach", "why")
    if asks or (ctx.request.route == "message" and not re.fullmatch(command.takes, rest, re.I | re.S)):
        return False
    await command.run(ctx, rest)
    return True


async def _suggest(ctx: Interaction, text: str) -> bool:
    """Name the subcommand that was meant, by its spelling or else by its line of help."""
    (word, rest), commands = _first_word(text), ctx.workspace.routes.commands
    is_command = ctx.request.route == "command"
    if not word or word in commands or (rest and not is_command):
        return False
    spelt = get_close_matches(word, commands, 1, 0.75)
    meant = [name for name, each in commands.items() if set(terms(word)) & set(terms(each.help)) - {"review"}]
    if nearest := spelt or (meant if is_command and len(rest.split()) < 3 else []):
        advice = f"Did you mean `/review {nearest[0]}`?"
    elif is_command and not rest:
        advice = "`/review help` lists those that I have."
    else:
        return False
    await ctx.answer(Message(f"I have no command `{word[:40]}`. {advice}"))
    return True


@routes.on("command")
@routes.on("message")
async def interpret(ctx: Interaction) -> None:
    request = ctx.request
    is_code = await asyncio.to_thread(looks_like_code, request.text)
    if not request.files and await _run_subcommand(ctx, request.text, is_code):
        return
    if not request.files and is_remember(request.text):
        await ctx.later("talk")
        return
    options, text = requests.split_options(re.sub(r"^\s*review\s+(?=--|—)", "", request.text))
    is_code = await asyncio.to_thread(looks_like_code, text) if options else is_code
    is_code = is_code and not (request.route == "message" and is_sentence(text))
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
    elif guidelines or await _suggest(ctx, text):
        return
    elif options or _is_an_address(text):
        # There is nothing to review, and this says why.
        await requests.review_text(ctx, text, [], options)
    else:
        await ctx.later("talk", text)


def _is_an_address(text: str) -> bool:
    rest = re.sub(r"\w+://\S+", "", text)
    return rest != text and len(rest.split()) <= 4 and not is_question(text)
