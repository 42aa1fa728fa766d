"""Changes to a Hindsight bank, through its own client."""

import asyncio
import importlib
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from bot.memory.search.embedded import Endpoint
from bot.memory.search.processes import LOOPBACK

if TYPE_CHECKING:
    from hindsight_client import Hindsight

_SECONDS = 20.0


class RequestFailed(Exception):
    """Carries no part of the reply, which may quote a memory."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


async def load_client() -> None:
    """The import takes a second or more, so it happens late and off the event loop."""
    await asyncio.to_thread(importlib.import_module, "hindsight_client")


class Writer:
    def __init__(self, client: "Hindsight", bank: str) -> None:
        self._client = client
        self._bank = bank

    async def retain(self, documents: Sequence[dict[str, Any]]) -> None:
        # Every time: a retain would make a wiped bank anew with defaults, under which a model rewrites text.
        await self._client.acreate_bank(
            self._bank,
            retain_extraction_mode="chunks",
            enable_observations=False,
            enable_text_search=False,
            enable_graph_retrieval=False,
            enable_temporal_retrieval=False,
            enable_reranking=False,
        )
        await self._client.aretain_batch(self._bank, list(documents))

    async def delete(self, document_id: str) -> None:
        from hindsight_client_api.exceptions import NotFoundException

        try:
            await self._client.documents.delete_document(self._bank, document_id, _request_timeout=_SECONDS)
        except NotFoundException:
            return

    async def drop(self) -> None:
        from hindsight_client_api.exceptions import NotFoundException

        try:
            await self._client.adelete_bank(self._bank)
        except NotFoundException:
            return


@asynccontextmanager
async def writing(endpoint: Endpoint, bank: str) -> AsyncIterator[Writer]:
    await load_client()
    import aiohttp
    from hindsight_client import Hindsight
    from hindsight_client_api.exceptions import ApiException

    _keep_loopback_off_proxies(endpoint.url)
    client = Hindsight(endpoint.url, endpoint.key, timeout=_SECONDS, max_attempts=1)
    try:
        yield Writer(client, bank)
    except (ApiException, aiohttp.ClientResponseError) as error:
        raise RequestFailed(f"it answered {error.status}", error.status) from None
    except TimeoutError:
        raise RequestFailed("it did not answer in time") from None
    except (aiohttp.ClientError, OSError):
        raise RequestFailed("it cannot be reached") from None
    except ValueError:
        raise RequestFailed("its answer is not Hindsight's") from None
    finally:
        await client.aclose()  # type: ignore[no-untyped-call]


def _keep_loopback_off_proxies(url: str) -> None:
    """The client always obeys HTTP_PROXY, and the environment is its only way to be told of an exception."""
    proxies = getproxies_environment()
    exempt = [host for host in proxies.get("no", "").split(",") if host]
    if urlsplit(url).hostname == LOOPBACK and "http" in proxies and not {LOOPBACK, "*"} & set(exempt):
        os.environ["no_proxy"] = ",".join([*exempt, LOOPBACK])
