"""A thread of several people and the bot, driven through the conversation that every surface uses."""

import json
from itertools import count

from bot.talk import conversation
from bot.talk.intents import Pick
from bot.talk.outcomes import Hint
from bot.talk.threads import Said, Turn, Venue
from tests.harness.changes import prompt_of
from tests.harness.office import ADA


def facts(request):
    return json.loads(prompt_of(request))


class Chat(Venue):
    source, is_shared = "Slack", True

    def __init__(self, office, review=None, name="thread"):
        self.office, self.review, self.name = office, review, name
        self.lines, self._keys = [], map(str, count(1))

    async def history(self):
        return list(self.lines)

    async def link(self, key):
        return f"https://chat.example/{key}"

    def unheard(self, text, by=ADA):
        """A line that Slack does not pass on to the bot, such as a guest's."""
        self.lines.append(Turn(by.signature, text, key=next(self._keys)))

    async def say(self, text, by=ADA, *, mention=False, key=None):
        said = Said(text, self.name, key or next(self._keys), addressed=mention, review=self.review)
        outcome = None
        try:
            outcome = await conversation.hear(self.office.caller(by), said, self)
        finally:
            self.lines.append(Turn(by.signature, text, key=said.key))
            self.lines += [Turn(None)] if outcome and not isinstance(outcome, Hint) else []
        return outcome

    async def mention(self, text, by=ADA, **options):
        return await self.say(text, by, mention=True, **options)

    async def press(self, offer_id, by=ADA, **pick):
        said = Said("", self.name, review=self.review)
        return await conversation.press(self.office.caller(by), said, self, offer_id, Pick(**pick))
