"""HTTP to one endpoint."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import re
import ssl
from collections.abc import Mapping
from contextlib import aclosing
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from medgauge import __version__
from medgauge.models.api.endpoints import Endpoint
from medgauge.models.api.streaming import joined
from medgauge.utils.errors import (
    CallFailed,
    MedgaugeError,
    RunStopped,
    Unanswered,
    Unreachable,
)
from medgauge.utils.types import Json

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 5.0
STARTS_AT_ONCE = 8
MOST_BYTES = 32 * 2**20
MOST_STREAMED_BYTES = 96 * 2**20
"""A stream spends some hundred bytes on each token."""
EVENT_STREAM = "text/event-stream"
HEADERS = {
    "accept": f"application/json, {EVENT_STREAM}",
    "accept-encoding": "gzip, deflate",
    "content-type": "application/json",
    "user-agent": f"medgauge/{__version__}",
}
TIMEOUTS = {"timeout": {"connect": CONNECT_SECONDS}}
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Answer(NamedTuple):
    status: int
    body: Any
    """Its JSON value, or else its text."""
    retry_after: str | None


class Connection:
    """It sends the endpoint's own headers, and none that a library or the environment would add."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._headers = HEADERS | dict(endpoint.headers)
        self._form_headers = {k: v for k, v in self._headers.items() if k != "content-type"}
        self._client: httpx2.AsyncClient | None = None
        self._starting = asyncio.Semaphore(STARTS_AT_ONCE)

    async def ask(self, path: str, body: Json | None, seconds: float) -> Answer:
        """A POST, or without a body a GET."""
        return await self.send("GET" if body is None else "POST", path, seconds, body=body)

    async def send(
        self,
        method: str,
        path: str,
        seconds: float,
        *,
        body: Json | None = None,
        query: Mapping[str, str] | None = None,
        form: Mapping[str, Any] | None = None,
        into: IO[bytes] | None = None,
    ) -> Answer:
        """`form` holds the parts of an upload, and `into` takes a download of any size."""
        import aiohttp
        import httpx2

        client = self._connected()
        # A few starts for each turn of the loop. Calls that start together also end together, and
        # then each waits, round after round, while all the others are built and read.
        async with self._starting:
            await asyncio.sleep(0)
        request = httpx2.Request(
            method,
            f"{self.endpoint.url}/{path}",
            params={**self.endpoint.query, **(query or {})} or None,
            headers=self._form_headers if form else self._headers,
            files=form,
            content=None if body is None else _as_json(body).encode(),
            extensions=TIMEOUTS,
        )
        try:
            # The client's own timeout starts again at every byte received.
            async with (
                asyncio.timeout(seconds),
                aclosing(await client.send(request, stream=True)) as response,
            ):
                content = await _content(response, into if response.is_success else None)
        except TimeoutError:
            raise Unanswered(f"no reply within {seconds:g} s (--timeout)") from None
        except (httpx2.HTTPError, aiohttp.ClientError) as error:
            raise self._connection_error(error) from None
        wait = response.headers.get("retry-after")
        return Answer(response.status_code, _body(content, request), wait)

    def _connection_error(self, error: BaseException) -> MedgaugeError:
        """Only aiohttp's own error tells a dropped connection from one that was never made."""
        import aiohttp

        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        shown, scrubbed = self.endpoint.shown, self.endpoint.secrets.scrubbed
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            cause = getattr(error.certificate_error, "verify_message", error.certificate_error)
            return RunStopped(
                f"The certificate of {shown} is not trusted ({cause}). If it is your "
                "organisation's own, set SSL_CERT_FILE to a PEM file of the authority that signed "
                "it, or of the certificate itself. It must be in date, and name this host."
            )
        cause = scrubbed(re.sub(r"https?://\S+", shown, str(error)) or type(error).__name__)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return Unreachable(f"{shown} cannot be reached ({cause})")
        return Unanswered(f"the connection was lost ({cause})")

    def _connected(self) -> httpx2.AsyncClient:
        import httpx2
        import openai

        if self._client is None:
            # No proxy or redirect may carry a local request off this machine.
            self._client = openai.DefaultAioHttpClient(
                verify=_trusted(encrypted=self.endpoint.url.startswith("https:")),
                follow_redirects=False,
                trust_env=not self.endpoint.on_this_machine,
                # The Limiter sets the limit. To aiohttp, 0 means none, and None means 100.
                limits=httpx2.Limits(max_connections=0),
            )
            logging.getLogger("httpx2").addFilter(self._is_not_ours)
        return self._client

    def _is_not_ours(self, record: logging.LogRecord) -> bool:
        """The library logs each URL whole, for any program that has turned logging on."""
        return self.endpoint.host not in record.getMessage()

    async def close(self) -> None:
        if self._client is not None:
            logging.getLogger("httpx2").removeFilter(self._is_not_ours)
            await self._client.aclose()
            self._client = None


def _trusted(*, encrypted: bool) -> ssl.SSLContext:
    """The user's authorities beside the system's, since a judge may be at a public provider."""
    import httpx2

    context = httpx2.create_ssl_context(trust_env=False)
    file, folder = (os.environ.get(f"SSL_CERT_{kind}") or None for kind in ("FILE", "DIR"))
    if encrypted and (file or folder):
        try:
            context.load_verify_locations(file, folder)
        except OSError as error:
            raise RunStopped(
                f"SSL_CERT_FILE names {file}, which cannot be used ({error.strerror}). "
                "It must be a file of certificates in PEM format."
            ) from None
    return context


async def _content(response: httpx2.Response, into: IO[bytes] | None) -> bytes:
    streamed = EVENT_STREAM in response.headers.get("content-type", "")
    most = MOST_STREAMED_BYTES if streamed else MOST_BYTES
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        if into is not None:
            into.write(chunk)
            continue
        size += len(chunk)
        if size > most:
            raise CallFailed(f"the server's answer is over {most >> 20} MB, which no reply needs")
        chunks.append(chunk)
    return b"".join(chunks)


def _body(content: bytes, request: httpx2.Request) -> Any:
    import httpx2

    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        if not re.search(rb"^data:", content, re.MULTILINE):
            return content.decode(errors="replace")
    # Servers label a stream in several ways, and some leave its last event open.
    headers = {"content-type": EVENT_STREAM}
    stream = httpx2.Response(200, headers=headers, content=content + b"\n\n", request=request)
    return joined(event.data for event in httpx2.EventSource(stream, max_event_size=None))
