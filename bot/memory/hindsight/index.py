"""This ledger's Hindsight bank.

Reads are plain HTTP: every review makes one, and cannot afford the import of Hindsight's client."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import AliasPath, BaseModel, Field

from bot.errors import Unavailable
from bot.memory.hindsight.documents import Candidates, parts, stamp
from bot.memory.hindsight.transport import Endpoint, HindsightTransport
from bot.memory.hindsight.writer import HindsightError, Writer, load_client
from bot.memory.records import Memory
from bot.store.ledger import Ledger

if TYPE_CHECKING:
    from bot.memory.hindsight.embedded.server import EmbeddedServer

# The parts of Hindsight's replies that are read.


class HealthReply(BaseModel):
    status: str


class Hit(BaseModel):
    document_id: str | None = None
    stamp: str | None = Field(default=None, validation_alias=AliasPath("metadata", "stamp"))
    cosine: float | None = Field(default=None, validation_alias=AliasPath("scores", "semantic"))


class Hits(BaseModel):
    results: list[Hit]


class Document(BaseModel):
    id: str
    stamp: str | None = Field(default=None, validation_alias=AliasPath("document_metadata", "stamp"))


class DocumentPage(BaseModel):
    items: list[Document]
    total: int


SEARCH_SECONDS = 1.8
_PATIENT_SECONDS = 15.0
_BREAKER_SECONDS = 10.0
_HEALTH_SECONDS = 0.25
_MOST_HITS = 100
"""What Hindsight's low budget gives."""
_BANKS = "/v1/default/banks"
_PAGE = 1000
_LONGEST_QUERY = 1500
_PROBE = {"sought": "Store every timestamp in UTC.", "unrelated": "Buttons have rounded corners."}

_Reply = TypeVar("_Reply", bound=BaseModel)


class Rejected(Unavailable):
    """Hindsight is up, but will not take these documents."""


class Index:
    def __init__(
        self, ledger: Ledger, *, url: str | None, api_key: str | None, server: "EmbeddedServer | None"
    ) -> None:
        self.bank = f"precedent-{ledger.identity}"
        # A fixed name, so that a key which is limited to named banks can be given this one too.
        self._probe_bank = f"{self.bank}-probe"
        self.doubted = False
        """Something suggested that the bank differs from the ledger. The next sync compares them."""
        self._remote = Endpoint(url.rstrip("/"), api_key) if url else None
        self._server = None if url else server
        self._transport = HindsightTransport()
        self._writer: Writer | None = None
        self._wary_until = 0.0
        self._faulted = False

    async def start(self) -> None:
        if self._server:
            await self._server.ensure()
            self._wary_until = 0.0

    async def repair(self) -> bool:
        """After an internal error, have the embedded server check its database. Whether it was mended."""
        faulted, self._faulted = self._faulted, False
        return bool(faulted and self._server and await self._server.repair())

    async def healthy(self) -> bool:
        with suppress(Unavailable):
            await self.count()
            return True
        return False

    async def similar(
        self, query: str, among: Candidates, seconds: float = SEARCH_SECONDS
    ) -> dict[str, float]:
        """The cosines of the nearest candidates, by id. Raises `Unavailable` if they cannot be trusted."""
        hits = await self._recall(self.bank, query, among.shelves, seconds)
        cosines: dict[str, float] = {}
        for hit in hits:
            memory = among.by_id.get(hit.document_id or "")
            if memory is None or hit.cosine is None:
                continue
            if hit.stamp == stamp(memory):
                cosines[memory.id] = max(hit.cosine, cosines.get(memory.id, -1.0))
            elif memory.indexed:
                self.doubted = True
        if len(hits) < _MOST_HITS and (lost := among.indexed - {hit.document_id for hit in hits}):
            self.doubted = True
            if len(lost) * 2 > len(among.indexed):
                raise Unavailable("Memory search has lost its index, which is being rebuilt. Try again soon.")
        return cosines

    async def count(self) -> int:
        page = await self._read(DocumentPage, f"{_BANKS}/{self.bank}/documents?limit=1", SEARCH_SECONDS)
        return page.total if page else 0

    async def stamps(self) -> dict[str, str | None]:
        """Every document in the bank, by id."""
        found: dict[str, str | None] = {}
        offset = 0
        while True:
            path = f"{_BANKS}/{self.bank}/documents?limit={_PAGE}&offset={offset}"
            page = await self._read(DocumentPage, path, _PATIENT_SECONDS)
            if page is None or not page.items:
                return found
            found |= {item.id: item.stamp for item in page.items}
            offset += len(page.items)

    async def retain(self, memories: Sequence[Memory]) -> None:
        async with self._writing() as writer:
            await writer.retain(self.bank, [part for memory in memories for part in parts(memory)])

    async def delete(self, ids: Sequence[str]) -> None:
        async with self._writing() as writer:
            for memory_id in ids:
                await writer.delete(self.bank, memory_id)

    async def drop(self) -> None:
        await self.count()
        async with self._writing() as writer:
            await writer.drop(self.bank)

    async def probe(self) -> float:
        """Store two sentences in a scratch bank and find one. Returns the cosine of the unrelated other."""
        await self.count()
        async with self._writing() as writer:
            documents = [
                {"content": text, "document_id": key, "tags": ["probe"]} for key, text in _PROBE.items()
            ]
            await writer.retain(self._probe_bank, documents)
            try:
                hits = await self._recall(self._probe_bank, _PROBE["sought"], ["probe"], _PATIENT_SECONDS)
            finally:
                await writer.drop(self._probe_bank)
        cosines = {hit.document_id: hit.cosine for hit in hits if hit.cosine is not None}
        if "sought" not in cosines:
            raise self._explain(HindsightError("it did not find a sentence that it had just stored"))
        return cosines.get("unrelated", 0.0)

    async def aclose(self) -> None:
        await self._transport.aclose()
        if self._writer:
            await self._writer.aclose()
        self._writer = None

    async def _recall(self, bank: str, query: str, tags: list[str], seconds: float) -> list[Hit]:
        # A request cannot carry half a surrogate pair, nor PostgreSQL a null.
        query = query[:_LONGEST_QUERY].encode(errors="ignore").decode().replace("\0", " ")
        body = {
            # Hindsight refuses a query with no word.
            "query": query if any(letter.isalnum() for letter in query) else "code",
            "tags": tags,
            "tags_match": "any_strict",
            "types": ["world"],
            "budget": "low",
            "max_tokens": 1_000_000,
            "include": {"entities": None},
            # Code scores far below the default floor against its own rule.
            "min_scores": {"semantic": -1.0},
        }
        reply = await self._read(Hits, f"{_BANKS}/{bank}/memories/recall", seconds, body)
        return reply.results if reply else []

    async def _read(
        self, shape: type[_Reply], path: str, seconds: float, body: dict[str, Any] | None = None
    ) -> _Reply | None:
        """None for a bank that does not exist."""
        try:
            # A server that has just hung gets the full wait only if it answers a quick health check.
            if time.monotonic() < self._wary_until:
                await self._request(HealthReply, "/health", _HEALTH_SECONDS)
                self._wary_until, seconds = 0.0, max(seconds - _HEALTH_SECONDS, _HEALTH_SECONDS)
            return await self._request(shape, path, seconds, body)
        except HindsightError as failure:
            raise self._explain(failure) from None

    async def _request(
        self, shape: type[_Reply], path: str, seconds: float, body: dict[str, Any] | None = None
    ) -> _Reply | None:
        endpoint = self._endpoint()
        try:
            status, reply = await self._transport.send(endpoint, path, seconds, body)
        except TimeoutError:
            if time.monotonic() >= self._wary_until:
                self._wary_until = time.monotonic() + _BREAKER_SECONDS
            raise HindsightError("it did not answer in time") from None
        except OSError:
            raise HindsightError("it cannot be reached") from None
        # A 404 that does not name the bank comes from a wrong address.
        if status == 404 and self.bank.encode() in reply and b"not found" in reply:
            return None
        if not 200 <= status < 300:
            raise HindsightError(f"it answered {status}", status)
        try:
            return shape.model_validate_json(reply)
        except ValueError:
            raise HindsightError("its answer is not Hindsight's") from None

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[Writer]:
        try:
            endpoint = self._endpoint()
            await load_client()
            stale = self._writer
            if self._writer is None or self._writer.endpoint != endpoint:
                self._writer = Writer(endpoint)
                if stale:
                    await stale.aclose()
            yield self._writer
        except HindsightError as failure:
            # A write that was given up on may still land.
            self.doubted = True
            raise self._explain(failure) from None

    def _endpoint(self) -> Endpoint:
        if endpoint := self._remote or (self._server and self._server.endpoint()):
            return endpoint
        raise HindsightError("it is not running")

    def _explain(self, failure: HindsightError) -> Unavailable:
        self._faulted |= (failure.status or 0) >= 500
        if self._server and not self._server.installed():
            return self._server.absence()
        if self._server:
            fix = f"Run `precedent stop`, then `precedent doctor`. Its log is {self._server.log}."
        elif failure.status in (401, 403):
            fix = f"Check HINDSIGHT_API_KEY. It needs the banks {self.bank} and {self._probe_bank}."
        elif failure.status == 402:
            fix = "Add credit to the Hindsight account, or unset HINDSIGHT_URL to use the embedded server."
        else:
            fix = "Check that Hindsight is running at HINDSIGHT_URL."
        kind = Rejected if failure.status in (400, 413, 422) else Unavailable
        return kind(f"Memory search is down: {failure}. {fix}")
