"""Socket Mode: envelopes out, acknowledgements in, and retries of events."""

import asyncio
import random
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.fakes.slack_surfaces import APP, Message

_EVENT_RETRIES = 3


@dataclass(eq=False)
class Ack:
    """One delivery of an envelope. `latency` stays None if nobody acknowledged it in time."""

    type: str
    sent: dict = field(repr=False)
    attempt: int = 0
    envelope_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    delivered: bool = False
    latency: float | None = None
    payload: dict = field(default_factory=dict)
    # What a command's acknowledgement showed to the person, if anything.
    message: Message | None = None

    @property
    def acked(self):
        return self.latency is not None

    @property
    def text(self):
        return self.message.text if self.message else ""


class SocketMode:
    def __init__(self, violations):
        self.open = {}
        self.acks = []
        self.ack_seconds = 3
        self.failing_handshakes = 0
        self._tickets = set()
        self._violations = violations
        self._waiting = {}
        self._unacked_events = []
        self._background = set()
        self._random = random.Random(0)

    def new_address(self, server):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return f"ws{server.removeprefix('http')}/socket?ticket={ticket}"

    async def serve(self, request):
        """An address is good for one handshake, whether or not that succeeds."""
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        if self.failing_handshakes:
            self.failing_handshakes -= 1
            raise web.HTTPServiceUnavailable
        if len(self.open) >= 10:
            raise web.HTTPTooManyRequests
        socket = web.WebSocketResponse(max_msg_size=0, timeout=1)
        await socket.prepare(request)
        hello = {"type": "hello", "num_connections": len(self.open) + 1, "connection_info": {"app_id": APP}}
        await socket.send_json(hello)
        self.open[socket] = request.transport
        try:
            self._retry_events()
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    reply = frame.json()
                    _, answer = self._waiting.get(reply.get("envelope_id"), (None, None))
                    if answer and not answer.done():
                        answer.set_result(reply)
        finally:
            self.open.pop(socket, None)
            for used, answer in self._waiting.values():
                if used is socket and not answer.done():
                    answer.set_result(None)
        return socket

    async def deliver(self, kind, payload, attempt=0):
        ack = Ack(kind, payload, attempt)
        self.acks.append(ack)
        if self.open:
            await self._send(ack, self._random.choice(list(self.open)))
        # Commands and clicks that nobody takes are lost. Only events come again.
        if kind == "events_api" and not ack.acked and attempt < _EVENT_RETRIES:
            self._unacked_events.append(ack)
            if self.open:
                self._retry_events()
        return ack

    def deliver_later(self, kind, payload, attempt=0):
        task = asyncio.create_task(self.deliver(kind, payload, attempt))
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def drop(self, how):
        sockets = dict(self.open)
        self.open.clear()
        for socket, transport in sockets.items():
            if how == "abort":
                transport.abort()
            elif how == "refresh":
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            else:
                await socket.close()

    async def stop(self):
        await self.drop("abort")
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    async def _send(self, ack, socket):
        envelope = {"envelope_id": ack.envelope_id, "type": ack.type, "payload": ack.sent}
        envelope["accepts_response_payload"] = ack.type != "events_api"
        if ack.type == "events_api":
            envelope |= {"retry_attempt": ack.attempt, "retry_reason": "timeout" if ack.attempt else ""}
        answer = asyncio.get_running_loop().create_future()
        self._waiting[ack.envelope_id] = (socket, answer)
        started = time.monotonic()
        try:
            with suppress(ConnectionError):
                await socket.send_json(envelope)
                ack.delivered = True
                if reply := await asyncio.wait_for(answer, self.ack_seconds):
                    ack.latency, ack.payload = time.monotonic() - started, reply.get("payload") or {}
        except TimeoutError:
            self._violations.append(f"no ack within {self.ack_seconds} s: {_describe(ack.sent)}")
        finally:
            del self._waiting[ack.envelope_id]

    def _retry_events(self):
        events, self._unacked_events = self._unacked_events, []
        for ack in events:
            self.deliver_later(ack.type, ack.sent, ack.attempt + 1)


def _describe(payload):
    if "event" in payload:
        return f"event {payload['event']['type']} {payload['event'].get('subtype', '')}".strip()
    if "actions" in payload:
        return f"action {payload['actions'][0]['action_id']}"
    name = payload.get("command") or payload.get("callback_id") or payload["view"]["callback_id"]
    return f"{payload.get('type', 'command')} {name}"
