"""A ledger with memory search wired to it."""

import asyncio

from bot.clock import Clock
from bot.diffs.languages import language_of
from bot.diffs.types import FileDiff, Hunk, Line
from bot.memory import editing, forgetting
from bot.memory.actors import Actor
from bot.memory.catalog import Catalog
from bot.memory.drafts import Draft
from bot.memory.hindsight.documents import Candidates, stamp
from bot.memory.hindsight.indexer import Indexer
from bot.memory.records import Scope, Viewer
from bot.memory.search.recall import Recaller
from bot.memory.search.twins import Twins
from bot.settings import Settings
from bot.talk.questions.answering import Questions

ANA = Actor("ana", Viewer(all_private=True))
ANYONE = Viewer()

LOGGING = "Use structured logging instead of print() in production code."
TIMEOUTS = "Every outbound HTTP call needs an explicit timeout."
OTHERS = [
    "Store money as integer cents.",
    "Branches are named after their ticket.",
    "Migrations must be reversible.",
    "Feature flags are removed within two releases.",
    "Images need alt text.",
    "Colours come from the design tokens.",
    "Containers never run as root.",
    "Passwords are hashed with argon2.",
    "Timestamps are kept in UTC.",
    "Primary keys are UUIDs.",
    "Cache entries always expire.",
    "Nobody deploys on a Friday.",
]


class Team:
    def __init__(self, ledger, index):
        self.ledger, self.index, self.catalog = ledger, index, Catalog(ledger)
        self.indexer = Indexer(ledger, index, Clock())
        self.recaller = Recaller(self.catalog, index)
        defaults = Settings(_env_file=None)
        self.questions = Questions(self.catalog, index, defaults.answer_similarity)
        self.twins = Twins(self.catalog, index, defaults.twin_similarity)
        self.sync = self.indexer.sync

    async def teach(self, text, type="convention", rationale=None, **scope):
        return (await self.save([Draft(text, type, Scope(**scope), rationale)]))[0]

    async def teach_all(self, texts, type="convention", **scope):
        return await self.save([Draft(text, type, Scope(**scope)) for text in texts])

    async def save(self, drafts):
        return [memory.id for memory in await self.ledger.write(editing.insert, drafts, "ana", Clock().now())]

    async def edit(self, memory_id, text):
        await self.ledger.write(editing.edit, memory_id, text, ANA, Clock().now())

    async def disable(self, memory_id):
        await self.ledger.write(editing.set_disabled, memory_id, True, ANA, Clock().now())

    async def forget(self, memory_id):
        await self.ledger.write(forgetting.forget, memory_id, ANA, Clock().now())

    async def recall(self, *files, repo=None, conversation=None):
        return await self.recaller.recall(files or [PRINTS], repo, conversation)

    async def ask(self, question, viewer=ANYONE, repo=None):
        return await self.questions.answer(question, viewer, repo)

    async def searchable(self, memory_id):
        memory = (await self.catalog.memories())[memory_id]
        return memory.indexed and memory_id in await self.index.similar(memory.text, Candidates([memory]))

    async def converged(self):
        memories = (await self.catalog.memories()).values()
        return (
            all(memory.indexed for memory in memories)
            and await self.index.healthy()
            and await self.index.stamps() == {memory.id: stamp(memory) for memory in memories}
        )


def changed(path, *added):
    lines = tuple(Line("+", text, number) for number, text in enumerate(added, 1))
    return FileDiff(path, language_of(path) if path else None, (Hunk(lines),))


def ids(memories):
    return [memory.id for memory in memories]


async def eventually(check, seconds=60):
    async with asyncio.timeout(seconds):
        while not await check():
            await asyncio.sleep(0.05)


PRINTS = changed("app/users.py", "def greet(user):", "    print(user)")
