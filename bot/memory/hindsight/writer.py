"""Changes to a Hindsight bank, through its own client."""

import asyncio
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from bot.errors import Unavailable
from bot.memory.hindsight.transport import LOOPBACK, Endpoint

_SECONDS = 20.0


class HindsightError(Exception):
    """Carries no part of the reply, which may quote a memory."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


async def load_client() -> None:
    """The import takes a second or more, so it happens late and off the event loop."""
    try:
        await asyncio.to_thread(importlib.import_module, "hindsight_client")
    except ImportError as error:
        raise Unavailable(
            "Memories cannot be indexed: hindsight-client is not installed here. "
            "Install Precedent in full, as its README says."
        ) from error


class Writer:
    """Await `load_client` before making one."""

    def __init__(self, endpoint: Endpoint) -> None:
        from hindsight_client import Hindsight

        _keep_loopback_off_proxies(endpoint.url)
        self.endpoint = endpoint
        self._client = Hindsight(endpoint.url, endpoint.key, timeout=_SECONDS, max_attempts=1)

    async def retain(self, bank: str, documents: list[dict[str, Any]]) -> None:
        with _translated():
            # Every time: a retain would remake a wiped bank with defaults, under which a model rewrites text.
            await self._client.acreate_bank(
                bank,
                retain_extraction_mode="chunks",
                enable_observations=False,
                enable_text_search=False,
                enable_graph_retrieval=False,
                enable_temporal_retrieval=False,
                enable_reranking=False,
            )
            await self._client.aretain_batch(bank, documents)

    async def delete(self, bank: str, document_id: str) -> None:
        with _translated(may_be_missing=True):
            await self._client.documents.delete_document(bank, document_id, _request_timeout=_SECONDS)

    async def drop(self, bank: str) -> None:
        with _translated(may_be_missing=True):
            await self._client.adelete_bank(bank)

    async def aclose(self) -> None:
        await self._client.aclose()  # type: ignore[no-untyped-call]


@contextmanager
def _translated(*, may_be_missing: bool = False) -> Iterator[None]:
    import aiohttp
    from hindsight_client_api.exceptions import ApiException

    try:
        yield
    except (ApiException, aiohttp.ClientResponseError) as error:
        if not (may_be_missing and error.status == 404):
            raise HindsightError(f"it answered {error.status}", error.status) from None
    except TimeoutError:
        raise HindsightError("it did not answer in time") from None
    except (aiohttp.ClientError, OSError):
        raise HindsightError("it cannot be reached") from None
    except ValueError:
        raise HindsightError("its answer is not Hindsight's") from None


def _keep_loopback_off_proxies(url: str) -> None:
    """The client always obeys HTTP_PROXY, and the environment is its only way to be told of an exception."""
    from urllib.request import getproxies_environment

    proxies = getproxies_environment()
    exempt = [host for host in proxies.get("no", "").split(",") if host]
    if urlsplit(url).hostname == LOOPBACK and "http" in proxies and not {LOOPBACK, "*"} & set(exempt):
        os.environ["no_proxy"] = ",".join([*exempt, LOOPBACK])
