"""Reads from one FHIR server. No other address is reached, and nothing but a GET is ever sent."""

import asyncio
import json
import re
from functools import partial
from http import HTTPStatus
from urllib.parse import SplitResult, parse_qsl, urlencode, urljoin, urlsplit

from medgauge.utils.errors import CallFailed, RunStopped, SettingsError, TransientError, Unreachable
from medgauge.utils.types import Chat, Json

SECONDS, CONNECT_SECONDS = 120.0, 5.0
AT_ONCE = 8
MOST_BYTES = 32 * 2**20
MOST_REDIRECTS = 5
PAGE_SIZE, MOST_PAGES = 5000, 1000
BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Servers differ in how they read an escape, a backslash or a semicolon, so a path may hold none.
# Of the operations, which can change data even by GET, two that only read are allowed.
_SEGMENT = re.compile(r"(?!\.+\Z)[\w.~-]*|\$(?:everything|lastn)", re.ASCII)
_OTHER_METHOD = re.compile(r"_method|.*method.?override|x-http-method", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class NotAnswered(Exception):
    """A request that is not allowed, or that the server turned down. The agent is told why."""


class FhirServer:
    def __init__(self, base: str) -> None:
        self.base = base.strip().rstrip("/")
        parts = _split(self.base)
        if not parts or "?" in self.base or "#" in self.base or not _is_plain(parts.path):
            raise SettingsError(
                "--fhir_url must look like http://127.0.0.1:8080/fhir. It can hold no login or "
                "query, since the model is shown it."
            )
        self._parts, self.host = parts, parts.hostname or ""
        self._turn = asyncio.Semaphore(AT_ONCE)

    def allowed(self, url: str) -> str:
        """The address to ask, built anew on the base so that no two parsers can disagree on it."""
        parts, root = _split(url), self._parts.path
        same_server = parts and _origin(parts) == _origin(self._parts)
        if not (parts and same_server and f"{parts.path}/".startswith(f"{root}/")):
            raise NotAnswered(f"a request must be one URL that starts with {self.base}/")
        names = [name for name, _ in parse_qsl(parts.query.replace(";", "&"), True)]
        if not _is_plain(parts.path) or any(map(_OTHER_METHOD.fullmatch, names)):
            raise NotAnswered("only plain reads and searches are allowed")
        query = [parts.query] * bool(parts.query) + ["_format=json"] * ("_format" not in names)
        return f"{self.base}{parts.path.removeprefix(root)}?{'&'.join(query)}"

    async def read(self, chat: Chat, url: str) -> str:
        """What an agent gets for a GET: the body, or the error."""

        async def fetch(address: str) -> str:
            try:
                return await self._get(address)
            except NotAnswered as error:
                return f"Error: {error}"

        try:
            address = self.allowed(url)
        except NotAnswered as error:
            return f"Error: {error}"
        return await chat.look_up(address, partial(fetch, address))

    async def search(self, chat: Chat, resource: str, **terms: str) -> list[Json]:
        """Every match, for a grader. Links to pages expire, so all the pages are saved as one."""
        address = self.allowed(f"{self.base}/{resource}?{urlencode(terms)}")
        saved = await chat.look_up(f"all of {address}", partial(self._pages, address, resource))
        found: list[Json] = json.loads(saved)
        return found

    async def _pages(self, address: str, resource: str) -> str:
        found: list[Json] = []
        try:
            for _ in range(MOST_PAGES):
                bundle = json.loads(await self._get(address))
                if bundle.get("resourceType", "Bundle") != "Bundle":
                    raise NotAnswered("the answer is no bundle")
                found += [entry["resource"] for entry in bundle.get("entry", ())]
                links = {link["relation"]: link["url"] for link in bundle.get("link", ())}
                if "next" not in links:
                    matches = [r for r in found if r.get("resourceType", resource) == resource]
                    return json.dumps(matches)
                address = self._followed(address, links["next"], "its link to the next page")
            raise NotAnswered(f"it has over {MOST_PAGES} pages")
        except (NotAnswered, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = error if isinstance(error, NotAnswered) else "the answer is no FHIR JSON"
            raise CallFailed(
                f"the grader's search for {resource} failed ({cause!s:.200}). Check --fhir_url"
            ) from error

    def _followed(self, address: str, link: str, what: str) -> str:
        try:
            return self.allowed(urljoin(address, link))
        except (NotAnswered, ValueError):
            raise NotAnswered(f"{what} leads away from {self.base}, and is not followed") from None

    async def _get(self, address: str) -> str:
        for _ in range(MOST_REDIRECTS + 1):
            status, location, body = await self._send(address)
            if status == HTTPStatus.UNAUTHORIZED:
                raise RunStopped(f"{self.base} asks for a login. --fhir_url needs an open server.")
            # The server's own trouble is not saved, and never counts against the agent.
            if status in BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise TransientError(f"the FHIR server answered {status}")
            if status < HTTPStatus.MULTIPLE_CHOICES:
                return body
            if status >= HTTPStatus.BAD_REQUEST or not location:
                raise NotAnswered(f"the server answered {status}. {body}".strip())
            address = self._followed(address, location, "the server's redirect")
        raise NotAnswered("the server redirects without end")

    async def _send(self, address: str) -> tuple[int, str | None, str]:
        """aiohttp takes no proxy or login from the environment unless it is told to."""
        import aiohttp

        timeout = aiohttp.ClientTimeout(SECONDS, sock_connect=CONNECT_SECONDS)
        body = bytearray()
        try:
            async with (
                self._turn,
                aiohttp.request("GET", address, allow_redirects=False, timeout=timeout) as answer,
            ):
                async for chunk in answer.content.iter_any():
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise NotAnswered(f"the answer is over {MOST_BYTES >> 20} MB")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(
                f"The FHIR server {self.base} cannot be reached ({error}). Start it, or check "
                "--fhir_url."
            ) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TransientError(f"the FHIR server gave no answer ({error!r:.100})") from None
        return answer.status, answer.headers.get("location"), body.decode(errors="replace")


def _split(url: str) -> SplitResult | None:
    """None unless it is one HTTP address without a login."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if usable and "@" not in parts.netloc and not _CONTROL.search(url) else None


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _is_plain(path: str) -> bool:
    return all(map(_SEGMENT.fullmatch, path.split("/")))
