"""One HTTP request through the Groq SDK. Slow to import, so the client loads it on first use."""

import re
import ssl
from typing import Any

import groq
import httpx

from bot.model.errors import BadSetup, RequestFailed
from bot.model.parameters import Parameters
from bot.model.replies import Attempt, Outcome, read_reply

_GROQ = "https://api.groq.com"


class Connection:
    def __init__(self, api_key: str, base_url: str | None, model: str, timeout: float) -> None:
        key = api_key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise BadSetup("GROQ_API_KEY is empty or holds characters that no key has. Copy it again.")
        self.model = model
        self._endpoint = _endpoint(base_url or _GROQ)
        self.is_groq = self._endpoint.host == httpx.URL(_GROQ).host
        self.is_like_groq = self._endpoint.path.endswith("/openai/v1/chat/completions")
        # Loading the certificates is slow and plain HTTP needs none. An empty context trusts nobody.
        verify = self._endpoint.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._sdk = groq.AsyncGroq(
            api_key=key,
            base_url=self._endpoint,
            max_retries=0,
            timeout=httpx.Timeout(timeout, connect=10),
            http_client=groq.DefaultAsyncHttpxClient(
                event_hooks={"request": [self._address]}, follow_redirects=False, verify=verify
            ),
        )

    async def send(self, system: str, user: str, schema: dict[str, Any], parameters: Parameters) -> Attempt:
        body = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": _encodable(system)},
                {"role": "user", "content": _encodable(user)},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
            **parameters,
        }
        try:
            # `chat.completions` would import every resource and type of the SDK, to send the same bytes.
            response = await self._sdk.post("/chat/completions", cast_to=httpx.Response, body=body)
        except groq.APIStatusError as error:
            response = error.response
        except groq.APITimeoutError:
            return self._unanswered("did not answer in time")
        except groq.APIConnectionError:
            return self._unanswered("could not be reached")
        return read_reply(self.model, response.status_code, response.headers, response.text)

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _address(self, request: httpx.Request) -> None:
        # The SDK always appends /openai/v1, which Ollama and vLLM do not serve.
        request.url = self._endpoint

    def _unanswered(self, what: str) -> Attempt:
        message = (
            f"The model's server at {self._endpoint.host} {what}. "
            "Check the network and GROQ_BASE_URL, then try again."
        )
        return Attempt(Outcome.TRY_AGAIN, error=RequestFailed(message))


def _endpoint(base_url: str) -> httpx.URL:
    """A complete address, one that ends in the API's version, or a host as Groq's SDK takes it."""
    problem = BadSetup("GROQ_BASE_URL is not a web address. Write it like http://localhost:11434/v1.")
    try:
        url = httpx.URL(base_url.strip())
    except httpx.InvalidURL:
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65_535:
        raise problem
    path = url.path.rstrip("/")
    if path.endswith("/chat/completions"):
        return url.copy_with(path=path)
    if not re.search(r"/v\d\w*(?:/openai)?$", path):
        path = path.removesuffix("/openai") + "/openai/v1"
    return url.copy_with(path=f"{path}/chat/completions")


def _encodable(text: str) -> str:
    """Half of a surrogate pair, as in a paste cut inside an emoji, has no UTF-8 form."""
    return text.encode(errors="replace").decode()
