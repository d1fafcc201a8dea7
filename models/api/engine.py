"""Any endpoint that speaks OpenAI's chat-completions protocol."""

from __future__ import annotations

import asyncio
import re
from email.utils import parsedate_to_datetime
from time import time
from typing import TYPE_CHECKING

from medgauge.models.api.endpoints import SECRET_NAME, find_endpoint
from medgauge.models.api.protocol import read_reply, write_messages, write_tools
from medgauge.models.base import Model, ModelSpec
from medgauge.models.families import Family
from medgauge.models.local.chats import shape, shaping
from medgauge.utils.errors import (
    CallFailed,
    RunStopped,
    SettingsError,
    Throttled,
    TransientError,
    Unreachable,
)
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Json, Reply, Request

if TYPE_CHECKING:
    import httpx2
    import openai

DEFAULT_CONCURRENCY = 16
CONNECT_SECONDS = 5.0
STARTS_AT_ONCE = 8
PLAIN_HEADERS = {
    "host",
    "user-agent",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
}
REFUSED_FOR_GOOD = re.compile(
    r"context.(length|window|size)|maximum model length|(prompt|input) is too long"
    r"|input token count.*exceeds|content.(filter|policy|exists risk)|(prompt|input) was flagged",
    re.IGNORECASE,
)
NO_ROOM_TO_REPLY = re.compile(
    r"(?=.*context)(?=.*(output tokens|in the completion|max_(completion_)?tokens))", re.DOTALL
)
UNSUPPORTED = re.compile(
    r"unsupported|not support|deprecated|unknown (name|parameter)|cannot both be"
    r"|unrecognized request|unexpected (field|key)",
    re.IGNORECASE,
)
ABOUT_TOOLS = re.compile(r"\btool|function.call", re.IGNORECASE)
NO_TOOL_SUPPORT = re.compile(
    rf"{UNSUPPORTED.pattern}|requires --|support tool|inputs are not permitted", re.IGNORECASE
)
OUT_OF_CREDIT = re.compile(r"insufficient.(quota|balance)|credit balance", re.IGNORECASE)
WRONG_KEY = re.compile(r"api.key.(not.valid|invalid)|valid api.key", re.IGNORECASE)
# Of several that one refusal names, the first goes.
DROPPABLE = ("seed", "top_p", "temperature", "max_tokens")
LIMITS = ("max_tokens", "max_completion_tokens")


class OpenAIModel(Model):
    honours = ("extra_body", "extra_headers")

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        self.spec, self.family = spec, family
        self.endpoint = find_endpoint(spec, family.provider or "openai")
        self.url = self.endpoint.url
        self.concurrency = spec.concurrency or DEFAULT_CONCURRENCY
        self.remote_host = None if self.endpoint.on_this_machine else self.endpoint.host
        # Joining the turns into one would part a call from its result.
        self.capabilities = ["images"] if family.one_turn or family.served else ["images", "tools"]
        if spec.options.extra_body.keys() & {"messages", "model", "stream"}:
            raise SettingsError("--extra_body cannot set messages, model or stream.")
        # A header can choose the model behind a gateway, but a renewed token must not cost a run.
        sent = {**self.endpoint.query, **spec.options.extra_headers}
        routing = {name: value for name, value in sent.items() if not SECRET_NAME.search(name)}
        self.identity = {
            "engine": "openai",
            "endpoint": self.url,
            "model": spec.path,
            "extra_body": spec.options.extra_body,
            "headers": digest(routing) if routing else None,
            **shaping(family),
        }
        self._refused: set[str] = set()
        self._client: openai.AsyncOpenAI | None = None
        self._starting = asyncio.Semaphore(STARTS_AT_ONCE)

    async def generate(self, request: Request) -> Reply:
        import openai

        self.require_capabilities(request)
        request, reshaped = shape(request, self.family)
        if request.images:
            messages, rewritten = await asyncio.to_thread(write_messages, request)
        else:
            messages, rewritten = write_messages(request)
        limited = True
        while True:
            body, notes = self._body(request, messages, limited=limited)
            try:
                return read_reply(await self._post(body), reshaped + rewritten + notes)
            except openai.APIStatusError as error:
                if "tools" in request.needs:
                    self._stop_if_tools_refused(error)
                bad_request = error.status_code in (400, 422)
                if bad_request and limited and NO_ROOM_TO_REPLY.match(_detail(error)):
                    # The prompt may fit. With no limit, the reply gets the room that is left.
                    limited = False
                elif not (bad_request and self._drop_parameter(error, body)):
                    return self._refusal(error)

    def _body(
        self, request: Request, messages: list[Json], *, limited: bool
    ) -> tuple[Json, list[str]]:
        sampling, extra = request.sampling, self.spec.options.extra_body
        wanted: Json = {"temperature": sampling.temperature}
        if sampling.temperature:
            wanted["seed"] = sampling.seed
        if sampling.top_p != 1:
            wanted["top_p"] = sampling.top_p
        if sampling.repetition_penalty != 1:
            wanted["repetition_penalty"] = sampling.repetition_penalty
        body = {name: value for name, value in wanted.items() if name not in self._refused}
        dropped = sorted(self._refused & wanted.keys())
        notes = [f"the endpoint refused {name}, so its own default was used" for name in dropped]
        if not limited:
            notes.append("the context left the reply fewer tokens than --max_new_tokens")
        elif not extra.keys() & LIMITS:
            # The older name comes first: a server that does not know the newer one ignores it.
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            body[limit] = sampling.max_new_tokens
        if request.tools:
            if "tools" in extra:
                raise RunStopped(
                    "The tools in --extra_body would replace the benchmark's own. Leave them out."
                )
            body["tools"] = write_tools(request.tools)
        return {"model": self.spec.path, "messages": messages, **body, **extra}, notes

    def _stop_if_tools_refused(self, error: openai.APIStatusError) -> None:
        """Servers say so with a 400, a 404 or a 500, so only the words tell."""
        clues = f"{error.code} {error.param} {_detail(error)}"
        droppable = set(DROPPABLE).intersection(re.findall(r"\w+", clues))
        if ABOUT_TOOLS.search(clues) and NO_TOOL_SUPPORT.search(clues) and not droppable:
            raise RunStopped(
                f"{self.url} refuses tools ({self.endpoint.scrubbed(_detail(error))}), which the "
                "benchmark needs. Turn on tool calling in the server, set what it asks for in "
                "--extra_body, or choose another model."
            ) from None

    def _drop_parameter(self, error: openai.APIStatusError, body: Json) -> bool:
        """Reasoning models refuse some parameters, and only the refusal tells which."""
        detail = _detail(error)
        if not UNSUPPORTED.search(f"{error.code} {detail}"):
            return False
        words = [error.param] if error.param else re.findall(r"\w+", detail)
        named = (body.keys() - {"model", "messages"}) & set(words)
        for name in DROPPABLE:
            if name in named and name not in self.spec.options.extra_body:
                self._refused.add(name)
                return True
        if named:
            said = self.endpoint.scrubbed(detail)
            raise RunStopped(f"{self.url} refuses {min(named)} ({said}). Leave it out.") from None
        return False

    async def _post(self, body: Json) -> bytes:
        import aiohttp
        import httpx2
        import openai

        client = self._connected()
        # A few starts for each turn of the loop. Calls that start together also end together, and
        # then each waits, round after round, while all the others are built and read.
        async with self._starting:
            await asyncio.sleep(0)
        try:
            # The client's own timeout starts again at every byte received.
            async with asyncio.timeout(self.spec.timeout):
                response = await client.post(
                    f"{self.url}/chat/completions", body=body, cast_to=httpx2.Response
                )
        except TimeoutError:
            raise TransientError(f"no reply within {self.spec.timeout:g} s (--timeout)") from None
        except (openai.APIConnectionError, aiohttp.ClientError) as error:
            raise self._connection_error(error) from None
        return response.content

    def _connection_error(self, error: BaseException) -> TransientError:
        """Only aiohttp's own error tells a dropped connection from one that was never made."""
        import aiohttp

        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        # It may quote the URL, whose query can hold a key in an encoding that `scrubbed` misses.
        cause = self.endpoint.scrubbed(re.sub(r"\?\S+", "", str(error)) or type(error).__name__)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return Unreachable(f"{self.url} cannot be reached ({cause})")
        return TransientError(f"the connection was lost ({cause})")

    def _connected(self) -> openai.AsyncOpenAI:
        import httpx2
        import openai

        if self._client is None:

            class Client(openai.AsyncOpenAI):
                @property
                def default_headers(self) -> dict[str, str | openai.Omit]:
                    """The usual ones are slow to build, and `_set_headers` would remove them."""
                    kind = "application/json"
                    return {"accept": kind, "content-type": kind, "user-agent": self.user_agent}

            # No proxy or redirect may carry a local request off this machine.
            http = openai.DefaultAioHttpClient(
                follow_redirects=False,
                trust_env=not self.endpoint.on_this_machine,
                # The Limiter sets the limit. To aiohttp, 0 means none, and None means 100.
                limits=httpx2.Limits(max_connections=0),
                event_hooks={"request": [self._set_headers]},
            )
            self._client = Client(
                base_url=self.url,
                api_key="none",
                default_query=self.endpoint.query,
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                max_retries=0,
                http_client=http,
            )
        return self._client

    async def _set_headers(self, request: httpx2.Request) -> None:
        """The client adds an account, a key and headers from OPENAI_* variables, for any host."""
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(self.endpoint.headers)

    def _refusal(self, error: openai.APIStatusError) -> Reply:
        """The reply for a request that is refused for good. Any other refusal is raised."""
        status = error.status_code
        said = self.endpoint.scrubbed(f"HTTP {status}: {_detail(error)}")
        clues = f"{error.code} {_detail(error)}"
        if status == 403 and REFUSED_FOR_GOOD.search(clues):
            return Reply("", finish="rejected", notes=[said])
        if status in (401, 403) or (status == 400 and WRONG_KEY.search(clues)):
            problem = "refused the key" if self.endpoint.secrets else "wants a key"
            raise RunStopped(
                f"{self.url} {problem} ({said}). Check {self.spec.key_flag}."
            ) from None
        if status == 402 or OUT_OF_CREDIT.search(clues):
            raise RunStopped(f"The quota at {self.url} is used up ({said}). Add credit.") from None
        if status in (404, 405) or status < 400:
            raise RunStopped(
                f"{self.url} does not serve {self.spec.path} ({said}). "
                "Check the model's id, and the base URL, which usually ends in /v1."
            ) from None
        if status == 429:
            raise Throttled(said, _retry_after(error.response.headers.get("retry-after"))) from None
        if status in (408, 409) or status >= 500:
            wait = _retry_after(error.response.headers.get("retry-after"))
            raise TransientError(said, wait) from None
        if REFUSED_FOR_GOOD.search(clues):
            return Reply("", finish="rejected", notes=[said])
        # An unknown 400 is more likely our request's fault than the model's, so it costs no point.
        raise CallFailed(said) from None

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()
            self._client = None


def _detail(error: openai.APIStatusError) -> str:
    message = error.body.get("message") if isinstance(error.body, dict) else None
    return str(message or error.body or error.message)


def _retry_after(header: str | None) -> float | None:
    """The header holds seconds or a date."""
    if not header:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time())
    except ValueError:
        return None
