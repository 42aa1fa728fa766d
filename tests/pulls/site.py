"""A watched repository, with `serve`'s polling and jobs run in this process, step by step."""

from dataclasses import replace

from sqlmodel import select

from bot.caller import Caller
from bot.errors import Unavailable
from bot.jobs.worker import startable
from bot.memory.records import Viewer
from bot.pulls.surface import PullSurface
from bot.review.records import load_review
from bot.store import inbox
from bot.store.tables import ReviewRow
from bot.upkeep.stats import statistics
from bot.watch import polling, watching
from tests.harness.office import ADA, REPO

KINDS = ("watch", "pull")
PRINT = {"app/users.py": "def show(user):\n    print(user)\n"}
LOGGED = {"app/users.py": "def show(user):\n    log.info(user)\n"}
EVAL = {"app/sums.py": "def total(formula):\n    return eval(formula)\n"}


class Site:
    def __init__(self, host, office):
        self.host, self.office, self.services = host, office, office.services
        self.surface = PullSurface(self.services)

    async def watch(self, post, status, daily_tokens, channel, private):
        admin = replace(ADA, viewer=Viewer(channel if private else None))
        await watching.add(Caller(self.services, admin, channel), REPO, post, status, daily_tokens)

    async def poll(self):
        self.office.clock.advance(self.services.settings.watch_seconds)
        for row in await polling.start_round(self.services):
            await polling.poll(self.services, row)

    async def work(self):
        """Run each job that is due, as the worker would. One that puts itself off waits for the next call."""
        ledger, clock, put_off = self.office.ledger, self.office.clock, set()
        while due := [j for j in await ledger.read(startable, KINDS, clock.now()) if j.key not in put_off]:
            job = await ledger.read(inbox.load, due[0].key, due[0].attempt)
            try:
                await ledger.write(inbox.conclude, job, await self.surface.run(job), False)
                put_off.add(job.key)
            except Unavailable:
                await ledger.write(inbox.conclude, job, clock.now(), True)

    async def settle(self):
        await self.poll()
        self.office.clock.advance(polling.settling_time(self.services))
        await self.work()

    async def wait(self):
        """Long enough for whatever is tried again now and then."""
        self.office.clock.advance(minutes=15)
        await self.settle()

    async def open(self, files, number=7, **details):
        self.host.open_pull(REPO, number, files, **details)
        await self.settle()

    async def push(self, files, number=7, **details):
        sha = self.host.push(REPO, number, files, **details)
        await self.settle()
        return sha

    async def say(self, text, *, under=None, number=7, author="grace"):
        """Returns the bot's answers."""
        before = len(self.ours(number))
        if under:
            self.host.reply(under, text, author=author)
        else:
            self.host.comment(REPO, number, text, author=author)
        await self.settle()
        return "\n".join(comment.body for comment in self.ours(number)[before:])

    def label(self, number=7):
        return self.services.forges[self.host.name].pull_link(REPO, number).label

    def status(self, number=7):
        """Whether its head passes, and in what words. None if it has no status."""
        sent = self.host.status(REPO, self.host.sha(REPO, number))
        return sent and (sent["state"] in ("success", "skipped"), sent["description"])

    def ours(self, number=7):
        return self.host.comments(REPO, number, by=self.host.login)

    def inline(self, number=7):
        return [comment for comment in self.ours(number) if comment.path and not comment.parent]

    def replies(self, first):
        return [comment.body for comment in self.ours(first.pull.number) if comment.parent is first]

    def summary(self, number=7):
        [summary] = [comment for comment in self.ours(number) if comment.body.startswith("**Precedent**")]
        return summary.body

    def written(self):
        """Everything that the bot has sent to the forge."""
        return "\n".join(str(r.payload) for r in self.host.requests if r.method != "GET" and r.payload)

    async def reviews(self):
        return await self.office.ledger.read(
            lambda db: [load_review(db, n) for n in sorted(db.exec(select(ReviewRow.id)).all())]
        )

    async def stats(self):
        return await statistics(self.office.caller())
