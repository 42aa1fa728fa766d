"""A scripted Groq server for the real SDK, with the free plan's limits on request."""

import asyncio
import inspect
import json
import math
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from bot.clock import Clock

_DAY = 86_400


@dataclass(frozen=True)
class Plan:
    tpm: int = 8_000
    rpm: int = 30
    tpd: int = 200_000
    rpd: int = 1_000
    itpm: float = math.inf
    otpm: float = math.inf


FREE = Plan()
FREE_QWEN = Plan(itpm=7_000, otpm=1_000)
PAID = Plan(tpm=250_000, rpm=1_000, tpd=10**9, rpd=500_000)

# Status, code and message of each fault that is a plain error.
_ERRORS = {
    401: (401, "invalid_api_key", "Invalid API Key"),
    498: (498, "capacity_exceeded", "Flex tier capacity exceeded"),
    "retired": (400, "model_decommissioned", "The model has been decommissioned and is no longer supported."),
    "unknown_model": (404, "model_not_found", "The model does not exist or you do not have access to it."),
    "output_parse_failed": (400, "output_parse_failed", "Parsing failed. The model's output was not parsed."),
    "tool_use_failed": (400, "tool_use_failed", "Tool choice is none, but model called a tool"),
    "no_credit": (429, "insufficient_quota", "You exceeded your current quota, please check your plan."),
    "context": (400, "context_length_exceeded", "Please reduce the length of the messages or completion."),
}
_EFFORTS = {
    "gpt-oss": ("low", "medium", "high"),
    "qwen3.8": ("none", "default", "low", "medium", "high"),
    "qwen3": ("none", "default"),
    "gpt-5": ("low", "medium", "high"),
}
# `reply` is asked when the schema has one of these properties. Any other kind is scripted with `on`.
_FOR_REPLY = {"findings", "intent", "concedes", "ids", "pattern", "process", "comments", "answers"}
_GENERATED = ("cut_off", "bad_json", "json_validate_failed", "delay")


@dataclass
class _Charge:
    at: float
    requested: int
    used: int
    output: int = 0


class FakeGroq:
    """`reply` maps a request body to the model's answer: a dict, or raw text. It may be async.

    `on` scripts one kind of request. A kind that nobody scripted gets the emptiest answer that its schema
    allows, uses up no fault, and is listed only by `asked`.

    `requests` holds every scripted body, `answered` those that got a whole reply, `statuses` each status,
    and `violations` the requests that Groq would call malformed. With a `plan`, its limits hold on `clock`.

    To act as another server: `unsupported` names parameters to refuse, `most_output` caps the allowance, and
    a prompt over `context` tokens is silently cut to that, or with `keeps_half` to half, as Ollama does.
    """

    def __init__(self, reply=None, *, plan=None, clock=None, api_key=None, prefix="/openai/v1"):
        self.reply = reply or (lambda body: {"findings": []})
        self.plan = plan
        self.clock = clock or Clock()
        self.api_key = api_key or "fake-groq-key"
        self.bytes_per_token = 4.0
        self.latency = 0
        self.unsupported = ()
        self.most_output = 65_536
        self.context, self.keeps_half = math.inf, False
        self.requests, self.answered, self.statuses, self.violations = [], [], [], []
        self.most_at_once = 0
        self._checks_key = api_key is not None
        self._prefix = prefix
        self._answerers, self._received = {}, []
        self._faults = deque()
        self._charges = []
        self._in_flight = 0

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post(f"{self._prefix}/chat/completions", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()

    def on(self, properties, answer):
        """Answer the requests whose schema has all these top-level properties: "cues", or "" for any.

        `answer` is like `reply`, or a fixed dict. The script that names the most properties wins.
        """
        self._answerers[frozenset(properties.split())] = answer if callable(answer) else lambda _: answer

    def asked(self, properties=""):
        """Every body received, scripted or not, whose schema has these top-level properties."""
        return [body for body in self._received if set(properties.split()) <= _kind(body)]

    def fail_next(self, fault, *, times=1, **details):
        """Queue a fault: an HTTP status, or a name.

        429 takes `retry_after`, 413 `limit`, any other status `code` and `message`. The names: "cut_off",
        "bad_json", "json_validate_failed" (`generation`), "retired", "unknown_model", "context",
        "output_parse_failed", "tool_use_failed", "no_credit", "disconnect",
        "delay" (`seconds` on the clock), and None to let a request through.
        """
        assert isinstance(fault, int) or fault in (*_ERRORS, *_GENERATED, "disconnect", None), fault
        self._faults.extend([(fault, details)] * times)

    def spend(self, tokens):
        """Another program uses the same account."""
        self._charges.append(_Charge(self._now(), tokens, tokens))

    def prompt_tokens(self, body):
        text = "".join(message["content"] for message in body["messages"])
        return self._count(text + json.dumps(body.get("response_format", ""), separators=(",", ":"))) + 40

    def _answerer(self, body):
        kind = _kind(body)
        if scripts := [properties for properties in self._answerers if properties <= kind]:
            return self._answerers[max(scripts, key=len)]
        return self.reply if not kind or kind & _FOR_REPLY else None

    async def _handle(self, request):
        body = await request.json()
        self._received.append(body)
        if not self._answerer(body):
            return await self._respond(request, body)
        self.requests.append(body)
        self._in_flight += 1
        self.most_at_once = max(self.most_at_once, self._in_flight)
        try:
            response = await self._respond(request, body)
        finally:
            self._in_flight -= 1
        self.statuses.append(response.status)
        return response

    async def _respond(self, request, body):
        if self._checks_key and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return _error(*_ERRORS[401])
        if problems := list(_request_problems(body)):
            self.violations.extend(problems)
            return _error(400, "invalid_request", problems[0])
        if (refusal := self._unacceptable(body)) is not None:
            return refusal
        output = _allowance(body, 0)
        requested = self.prompt_tokens(body) + output
        fault, details = self._faults.popleft() if self._faults and self._answerer(body) else (None, {})
        if fault == "disconnect":
            request.transport.abort()
            return web.Response(status=500)
        if fault is not None and fault not in _GENERATED:
            return _scripted_error(fault, details, requested)
        if (refusal := self._over_limit(requested, output)) is not None:
            refusal.headers.update(self._headers())
            return refusal
        charge = _Charge(self._now(), requested, requested, output)
        self._charges.append(charge)
        headers = self._headers()
        await self.clock.sleep(details["seconds"] if fault == "delay" else self.latency)
        response = await self._generate(body, fault, details, charge)
        response.headers.update(headers)
        return response

    async def _generate(self, body, fault, details, charge):
        if fault == "json_validate_failed":
            generation = details.get("generation", '{"findings": oops}')
            return _error(400, fault, "Failed to validate JSON.", failed_generation=generation)
        answerer = self._answerer(body)
        answer = "Sure! Here is my review:" if fault == "bad_json" else (answerer or empty_answer)(body)
        if inspect.isawaitable(answer):
            answer = await answer
        content = answer if isinstance(answer, str) else json.dumps(answer)
        prompt, output, finish = self.prompt_tokens(body), self._count(content), "stop"
        if prompt > self.context:
            prompt = self.context // 2 + 2 if self.keeps_half else self.context
        allowed = _allowance(body, self.most_output)
        if fault == "cut_off" or output > allowed:
            content, output, finish = content[: min(len(content) // 2, allowed * 4)], allowed, "length"
        elif fault != "bad_json" and answerer:
            self.answered.append(body)
        charge.used, charge.output = prompt + output, output
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish}
        return web.json_response(
            {
                "id": f"chatcmpl-{len(self.requests)}",
                "object": "chat.completion",
                "created": int(self._now()),
                "model": body["model"],
                "choices": [choice],
                "usage": {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": charge.used},
            }
        )

    def _unacceptable(self, body):
        for name in self.unsupported:
            if name in body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                return _error(400, "unsupported_parameter", message, param=name)
        if _allowance(body, 0) > self.most_output:
            message = (
                f"`max_completion_tokens` must be less than or equal to `{self.most_output}`, the maximum "
                "value for `max_completion_tokens` is less than the `context_window` for this model"
            )
            return _error(400, None, message, param="max_completion_tokens")
        return None

    def _over_limit(self, requested, output):
        if self.plan is None:
            return None
        if requested > self.plan.tpm:
            return _too_large(self.plan.tpm, requested)
        for name, limit, wanted in (
            ("output tokens per minute (OTPM)", self.plan.otpm, output),
            ("input tokens per minute (ITPM)", self.plan.itpm, requested - output),
        ):
            if wanted > limit:
                message = f"Request too large on {name}: Limit {limit}, Requested {wanted}."
                return _error(429, "rate_limit_exceeded", message)
        for name, limit, span, cost, wanted in (
            ("requests per day (RPD)", self.plan.rpd, _DAY, lambda charge: 1, 1),
            ("tokens per day (TPD)", self.plan.tpd, _DAY, lambda charge: charge.used, requested),
            ("requests per minute (RPM)", self.plan.rpm, 60, lambda charge: 1, 1),
            ("tokens per minute (TPM)", self.plan.tpm, 60, lambda charge: charge.requested, requested),
            ("output tokens per minute (OTPM)", self.plan.otpm, 60, lambda charge: charge.output, output),
        ):
            charges = self._within(span)
            used = left = sum(map(cost, charges))
            wait = 0
            while charges and left + wanted > limit:
                oldest = charges.pop(0)
                left, wait = left - cost(oldest), oldest.at + span - self._now()
            if used + wanted > limit:
                return _rate_limited(f"on {name}: Limit {limit}, Used {used}, Requested {wanted}", wait)
        return None

    def _headers(self):
        if self.plan is None:
            return {}
        minute, day, now = self._within(60), self._within(_DAY), self._now()
        remaining = self.plan.tpm - sum(charge.requested for charge in minute)
        return {
            "x-ratelimit-limit-tokens": str(self.plan.tpm),
            "x-ratelimit-remaining-tokens": str(max(0, remaining)),
            "x-ratelimit-reset-tokens": _duration(minute[-1].at + 60 - now if minute else 0),
            "x-ratelimit-limit-requests": str(self.plan.rpd),
            "x-ratelimit-remaining-requests": str(max(0, self.plan.rpd - len(day))),
            "x-ratelimit-reset-requests": _duration(day[-1].at + _DAY - now if day else 0),
        }

    def _within(self, seconds):
        since = self._now() - seconds
        return [charge for charge in self._charges if charge.at > since]

    def _count(self, text):
        return math.ceil(len(text.encode()) / self.bytes_per_token)

    def _now(self):
        return self.clock.now().timestamp()


def empty_answer(body):
    """Valid for the request's schema, and says nothing."""
    return _emptiest(_schema(body))


def _emptiest(schema):
    if options := schema.get("anyOf"):
        return None if {"type": "null"} in options else _emptiest(options[0])
    types = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", ["null"])
    if "null" in types:
        return None
    if choices := schema.get("enum"):
        return next(
            (word for word in ("none", "unclear", "unknown", "other") if word in choices), choices[-1]
        )
    if "object" in types:
        return {name: _emptiest(part) for name, part in schema["properties"].items()}
    return {"array": [], "string": "", "boolean": False}.get(types[0], 0)


def _schema(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema", {})


def _kind(body):
    return set(_schema(body).get("properties", ()))


def _allowance(body, default):
    return body.get("max_completion_tokens", body.get("max_tokens", default))


def _request_problems(body):
    if body.get("n", 1) != 1:
        yield "n must be 1"
    if "include_reasoning" in body and "reasoning_format" in body:
        yield "include_reasoning and reasoning_format exclude each other"
    efforts = next((words for family, words in _EFFORTS.items() if family in body["model"]), ())
    if "reasoning_effort" in body and body["reasoning_effort"] not in efforts:
        yield "reasoning_effort is not supported with this model"
    if body.get("max_completion_tokens", 1) not in range(1, 65_537):
        yield "max_completion_tokens must be between 1 and 65536"
    wanted = body.get("response_format", {}).get("json_schema", {})
    if wanted.get("strict"):
        if body.get("stream") or body.get("tools") or not wanted.get("name"):
            yield "a strict schema needs a name, and allows neither streaming nor tools"
        if wanted["schema"].get("type") != "object":
            yield "the schema's root must be an object"
        yield from _schema_problems(wanted["schema"], "schema")


def _schema_problems(schema, path):
    if "properties" in schema or "object" in schema.get("type", ""):
        if schema.get("additionalProperties") is not False:
            yield f"{path}: additionalProperties must be false"
        if set(schema.get("required", ())) != set(schema.get("properties", ())):
            yield f"{path}: every property must be required"
    children = {**schema.get("properties", {}), **dict(enumerate(schema.get("anyOf", ())))}
    children |= {f"$defs/{name}": child for name, child in schema.get("$defs", {}).items()}
    if "items" in schema:
        children["[]"] = schema["items"]
    for name, child in children.items():
        yield from _schema_problems(child, f"{path}/{name}")


def _scripted_error(fault, details, requested):
    if fault == 429 and "message" not in details:
        return _rate_limited("for this organization", details.get("retry_after", 1))
    if fault == 413 and "limit" in details:
        return _too_large(details["limit"], requested)
    status, code, message = _ERRORS.get(fault, (fault, None, "The request failed."))
    return _error(status, details.get("code", code), details.get("message", message))


def _too_large(limit, requested):
    message = f"Request too large on tokens per minute (TPM): Limit {limit}, Requested {requested}."
    return _error(413, "rate_limit_exceeded", message)


def _rate_limited(reason, wait):
    message = f"Rate limit reached {reason}. Please try again in {_duration(wait)}."
    response = _error(429, "rate_limit_exceeded", message)
    response.headers["retry-after"] = str(math.ceil(wait))
    return response


def _error(status, code, message, **more):
    error = {"message": message, "type": "invalid_request_error", "code": code, **more}
    return web.json_response({"error": error}, status=status)


def _duration(seconds):
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(int(minutes), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes else "") + f"{seconds:.2f}s"


class MemoryState:
    """The pacer's shared document without a database: stored as JSON, and changed in a thread."""

    def __init__(self):
        self.stored = "{}"
        self.updates = 0
        self._lock = asyncio.Lock()

    async def update(self, change):
        async with self._lock:
            document = json.loads(self.stored)
            result = await asyncio.to_thread(change, document)
            self.stored = json.dumps(document, allow_nan=False)
            self.updates += 1
            return result
