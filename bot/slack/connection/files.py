"""Downloading an attached file: from Slack's own host only, and within the size limit."""

import re
from urllib.parse import urljoin, urlsplit

import aiohttp

from bot.diffs.read import check_size
from bot.errors import Refused
from bot.slack.connection.gateway import Gateway
from bot.slack.connection.payloads import Attachment, attachment, download_url

_NO_SCOPE = (
    "Slack sent me a login page in place of the file, so the app lacks `files:read`. "
    "Ask an admin to add that scope and reinstall the app, or paste the diff."
)
_REDIRECTS = 3


def _is_slacks(url: str, api_url: str) -> bool:
    address, api = urlsplit(url), urlsplit(api_url)
    return address.scheme == api.scheme and address.hostname in (api.hostname, f"files.{api.hostname}")


def _is_file_store(url: str, api_url: str) -> bool:
    """slack-files.com, where Slack keeps some types of file."""
    address, api = urlsplit(url), urlsplit(api_url)
    store = (api.hostname or "").replace("slack.", "slack-files.")
    return address.scheme == api.scheme and address.hostname == store != api.hostname


async def described(gateway: Gateway, file: Attachment) -> Attachment:
    """Some events carry only a stub of a file. The result's address must not be stored."""
    if file.url:
        return file
    info = (await gateway.call("files_info", file=file.id))["file"]
    return attachment(info).model_copy(update={"url": download_url(info)})


async def download(gateway: Gateway, file: Attachment) -> bytes:
    check_size(file.size, 0)
    url, api_url = file.url or "", gateway.client.base_url
    if not _is_slacks(url, api_url):
        raise Refused(f"{file.name} is not stored in Slack, so I did not fetch it. Upload the file itself.")
    headers = {"Authorization": f"Bearer {gateway.client.token}"}
    try:
        for _ in range(_REDIRECTS):
            async with gateway.session.get(url, headers=headers, allow_redirects=False) as response:
                if response.status not in (301, 302, 303, 307, 308):
                    return await _content(response, file)
                url = urljoin(url, response.headers.get("Location", ""))
            if _is_file_store(url, api_url):
                headers = {}  # Its addresses are signed, so it has no need of the token.
            elif not _is_slacks(url, api_url):
                raise Refused(_redirected(file, url, api_url))
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Refused(f"The download of {file.name} from Slack broke off. Send it again.") from error
    raise Refused(f"Slack kept redirecting me for {file.name}. Send it again, or paste it.")


def _redirected(file: Attachment, url: str, api_url: str) -> str:
    # Without the scope, Slack redirects to the workspace's own login page.
    if (urlsplit(url).hostname or "").endswith(f".{urlsplit(api_url).hostname}"):
        return _NO_SCOPE
    return f"Slack sent me to another site for {file.name}, so I did not fetch it. Paste the diff instead."


async def _content(response: aiohttp.ClientResponse, file: Attachment) -> bytes:
    if response.status != 200:
        raise Refused(f"Slack would not give me {file.name} ({response.status}). Send it again, or paste it.")
    data, lines = bytearray(), 0
    async for chunk in response.content.iter_chunked(65536):
        data += chunk
        lines += chunk.count(b"\n")
        check_size(len(data), lines)
    if re.match(rb"\s*<(!doctype html|html)", data, re.IGNORECASE) and len(data) != file.size:
        raise Refused(_NO_SCOPE)
    return bytes(data)
