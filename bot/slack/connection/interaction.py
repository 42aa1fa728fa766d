"""One request being handled: who made it, how to answer it, and the routes that features add."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from bot.caller import Caller, Job
from bot.errors import Refused
from bot.memory.actors import Actor
from bot.services import Services
from bot.slack.blocks import Block, Message
from bot.slack.connection.access import Access
from bot.slack.connection.gateway import Gateway, SlackRefused
from bot.slack.connection.payloads import Request
from bot.slack.connection.posts import Posts

Handler = Callable[["Interaction"], Awaitable[None]]
Opener = Callable[["Interaction"], Awaitable[Block]]
Painter = Callable[["Interaction", str], Awaitable[None]]
FieldCheck = Callable[[Mapping[str, str]], object]


@dataclass(frozen=True, slots=True)
class Subcommand:
    run: Painter
    """Gets the rest of the text."""
    help: str = ""
    """Its line in `/review help`, as mrkdwn."""
    takes: str = ".*"
    """What may follow the word in a message. "Config values come from…" is talk, not `config`."""


@dataclass(slots=True)
class Routes:
    handlers: dict[str, Handler] = field(default_factory=dict)
    """Run as durable jobs, so they must be safe to repeat."""
    openers: dict[str, Opener] = field(default_factory=dict)
    """Build a modal. They run at once, since a trigger lasts three seconds."""
    checks: dict[str, Mapping[str, FieldCheck]] = field(default_factory=dict)
    """Run on a form's fields before it closes, so that a mistake loses no typing."""
    painters: dict[str, Painter] = field(default_factory=dict)
    """Redraw one kind of surface after a button on it has changed a memory."""

    commands: dict[str, Subcommand] = field(default_factory=dict)
    """Of `/review`. A message to the bot may start with one too."""

    def command(self, word: str, help: str = "", takes: str = ".*") -> Callable[[Painter], Painter]:
        return lambda handler: self.commands.setdefault(word, Subcommand(handler, help, takes)).run

    def on(self, route: str, **checks: FieldCheck) -> Callable[[Handler], Handler]:
        self.checks[route] = checks
        return lambda handler: self.handlers.setdefault(route, handler)

    def opens(self, route: str) -> Callable[[Opener], Opener]:
        return lambda opener: self.openers.setdefault(route, opener)

    def paints(self, surface: str) -> Callable[[Painter], Painter]:
        return lambda painter: self.painters.setdefault(surface, painter)

    def include(self, *others: "Routes") -> "Routes":
        for other in others:
            self.handlers |= other.handlers
            self.openers |= other.openers
            self.checks |= other.checks
            self.commands |= other.commands
            self.painters |= other.painters
        return self


@dataclass(frozen=True, slots=True)
class Workspace:
    """What every feature works with."""

    services: Services
    gateway: Gateway
    access: Access
    posts: Posts
    routes: Routes

    async def tell(self, request: Request, message: Message) -> None:
        """Reach one person privately, by whichever way is open."""
        origin = request.origin
        if origin.channel:
            # Slack shows an ephemeral reply only in a thread that already has replies.
            thread = origin.thread if origin.thread != origin.message else None
            with suppress(SlackRefused):
                await self.gateway.send(
                    "chat_postEphemeral", message, channel=origin.channel, user=request.user, thread_ts=thread
                )
                return
        if origin.response_url:
            with suppress(SlackRefused):
                await self.gateway.respond(origin.response_url, message, replace=False)
                return
        await self.gateway.send("chat_postMessage", message, channel=request.user)


@dataclass(frozen=True, slots=True)
class Interaction:
    workspace: Workspace
    request: Request
    caller: Caller

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @property
    def services(self) -> Services:
        return self.caller.services

    @property
    def channel(self) -> str:
        if self.request.origin.channel is None:
            raise Refused("That works only in a conversation. Try it in a channel or a direct message.")
        return self.request.origin.channel

    async def later(self, handler: str, text: str | None = None) -> None:
        """Go on in the `talk` queue, where a wait for the model holds up none of this person's buttons."""
        changes = {"key": f"{self.request.key}:talk", "handler": handler, "text": text or self.request.text}
        request = self.request.model_copy(update=changes)
        await self.caller.defer(Job(request.key, "talk", request.user, request.model_dump()))

    async def tell(self, message: Message | str) -> None:
        await self.workspace.tell(self.request, Message(message) if isinstance(message, str) else message)

    async def post(self, message: Message, key: str) -> str | None:
        """Say something that the whole conversation sees, once for each key. Returns its timestamp."""
        if self.request.origin.channel is None:
            await self.tell(message)
            return None
        return (await self.workspace.posts.put(key, self.channel, self.request.origin.thread, message))[0]

    async def answer(self, message: Message, step: str = "") -> None:
        """In the thread for a message to the bot, and privately for a command, which nobody else saw."""
        if self.request.route == "message":
            await self.post(message, f"reply:{self.request.key}{step}")
        else:
            await self.tell(message)

    async def replace(self, message: Message) -> None:
        """Rewrite the message whose button was pressed."""
        origin = self.request.origin
        if origin.ephemeral and origin.response_url:
            with suppress(SlackRefused):
                return await self.workspace.gateway.respond(origin.response_url, message, replace=True)
        elif origin.message and await self.workspace.posts.rewrite(self.channel, origin.message, message):
            return None
        return await self.tell(message)

    async def repaint(self, surface: str | None = None) -> None:
        """`surface` is a painter's name and its argument, such as `finding:12`. By default, the button's."""
        name, _, argument = (surface or self.request.part(1)).partition(":")
        if painter := self.workspace.routes.painters.get(name):
            await painter(self, argument)
