"""Any endpoint that speaks OpenAI's chat-completions protocol."""

import asyncio
import re
from dataclasses import replace
from typing import Any

from medgauge.models.api.connection import Connection
from medgauge.models.api.endpoints import find_endpoint
from medgauge.models.api.errors import ApiError, Meaning, error_in, read_error
from medgauge.models.api.images import Encoder, claude_limits
from medgauge.models.api.parameters import DROPPABLE, NEUTRAL, UNSUPPORTED, Parameters
from medgauge.models.api.protocol import read_reply, write_messages, write_tools
from medgauge.models.api.secrets import is_renewable
from medgauge.models.base import Model, ModelSpec
from medgauge.models.families import Family
from medgauge.models.local.chats import shape, shaping
from medgauge.utils.errors import (
    CallFailed,
    MedgaugeError,
    RequestRefused,
    RunStopped,
    SettingsError,
    Throttled,
    TransientError,
    Unreachable,
)
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Json, Reply, Request

DEFAULT_CONCURRENCY = 16
LISTING_SECONDS = 10.0
ABOUT_TOOLS = re.compile(r"\btool|function.call", re.IGNORECASE)
NO_TOOL_SUPPORT = re.compile(rf"{UNSUPPORTED.pattern}|requires --|support tool", re.IGNORECASE)
ASKS_FOR_A_FIELD = re.compile(r"\b(set|parameters?|fields?|required|missing)\b", re.IGNORECASE)
SHRUNK = "images were shrunk to the provider's size limit"


class OpenAIModel(Model):
    honours = ("extra_body", "extra_headers")

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        self.spec, self.family = spec, family
        self.endpoint = endpoint = find_endpoint(spec, family.provider or "openai")
        self.concurrency = spec.concurrency or DEFAULT_CONCURRENCY
        self.remote_host = None if endpoint.on_this_machine else endpoint.host
        # Joining the turns into one would part a call from its result.
        self.capabilities = ["images"] if family.one_turn or family.served else ["images", "tools"]
        extra = spec.options.extra_body
        if extra.keys() & {"messages", "model"}:
            raise SettingsError(f"{self._flag('extra_body')} cannot set messages or model.")
        # A header can choose the model behind a gateway, but a renewed token must not cost a run.
        sent = {**endpoint.query, **spec.options.extra_headers}
        routing = {name: value for name, value in sent.items() if not is_renewable(name)}
        self.identity = {
            "engine": "openai",
            "endpoint": endpoint.url,
            "model": spec.path,
            "extra_body": {name: value for name, value in extra.items() if name != "stream"},
            "headers": digest(routing) if routing else None,
            **shaping(family),
        }
        # OpenAI may keep a request unless told not to, and other providers refuse the field.
        at_openai = f".{endpoint.host}".endswith(".api.openai.com")
        self.parameters = Parameters(extra, {"store": False} if at_openai else {})
        self._connection = Connection(endpoint)
        self._is_claude = family.provider == "claude" or "claude" in (spec.path or "").lower()
        self._strict_images = False
        self._is_vllm = False
        self._listed = family.served or endpoint.is_a_providers
        self._listing = asyncio.Lock()

    async def generate(self, request: Request) -> Reply:
        self.require_capabilities(request)
        if not self._listed:
            await self._look_for_vllm()
        request, notes = shape(request, self.family)
        while True:
            strict = self._strict_images
            limits = claude_limits(len(request.images), strict=strict) if self._is_claude else None
            encoder = Encoder(limits)
            if request.images:
                messages, rewritten = await asyncio.to_thread(write_messages, request, encoder)
            else:
                messages, rewritten = write_messages(request, encoder)
            answer = await self._complete(request, messages, notes + rewritten)
            if isinstance(answer, Reply):
                if encoder.shrank:
                    return replace(answer, image_sizes=encoder.sizes, notes=[*answer.notes, SHRUNK])
                return answer
            meaning = answer.meaning(images=bool(request.images))
            if meaning is not Meaning.IMAGE_TOO_LARGE or strict or not limits:
                return self._refusal(answer, meaning)
            self._strict_images = True

    async def _complete(
        self, request: Request, messages: list[Json], notes: list[str]
    ) -> Reply | ApiError:
        """Sends the request again for as long as a refusal tells what to change."""
        limited = True
        while True:
            knew_vllm = self._is_vllm
            fields, departures = self.parameters.fields(request.sampling, limited=limited)
            body = {"model": self.spec.path, "messages": messages, **self._tools(request), **fields}
            status, said, wait = await self._connection.ask(
                "chat/completions", body, self.spec.timeout
            )
            if status == 200 and not error_in(said):
                self.parameters.answered = True
                if not knew_vllm and _signed_by_vllm(said):
                    self._note_vllm()
                    continue
                return self._without_keys(read_reply(said, notes + departures))
            error = read_error(status, said, request.text, wait)
            if "tools" in request.needs:
                self._stop_if_tools_refused(error)
            if not error.is_bad_request:
                return error
            if self.parameters.learn(error, body):
                continue
            if refused := self.parameters.unsupported(error, body):
                name = min(refused)
                raise RunStopped(
                    f"{self.endpoint.shown} refuses {name} ({self._said(error)}). Leave it out."
                )
            if not (limited and self.parameters.may_fit_without_limit(error, body)):
                return error
            limited = False

    def _tools(self, request: Request) -> Json:
        if request.tools and "tools" in self.parameters.extra:
            raise RunStopped(
                f"The tools in {self._flag('extra_body')} would replace the benchmark's own. "
                "Leave them out."
            )
        return {"tools": write_tools(request.tools)} if request.tools else {}

    async def _look_for_vllm(self) -> None:
        """Its list of models says so. Behind a gateway, only the first reply does."""
        async with self._listing:
            if self._listed:
                return
            seconds = min(LISTING_SECONDS, self.spec.timeout)
            try:
                listing = (await self._connection.ask("models", None, seconds)).body
                if any(model["owned_by"] == "vllm" for model in listing["data"]):
                    self._note_vllm()
            except Unreachable:
                raise
            except (TransientError, CallFailed, LookupError, TypeError):
                pass  # Many servers have no such list.
            self._listed = True

    def _note_vllm(self) -> None:
        if not self._is_vllm:
            self._is_vllm = True
            self.parameters.defaults |= NEUTRAL

    def _without_keys(self, reply: Reply) -> Reply:
        """A reply is saved, and may go on to a judge elsewhere."""
        hide = self.endpoint.secrets.hidden_in
        text, reasoning = hide(reply.text), hide(reply.reasoning)
        if (text, reasoning) == (reply.text, reply.reasoning):
            return reply
        notes = [*reply.notes, "the reply quoted a key, which was hidden"]
        return replace(reply, text=text, reasoning=reasoning, notes=notes)

    def _stop_if_tools_refused(self, error: ApiError) -> None:
        """Servers say so with a 400, a 404 or a 500, so only the words tell."""
        clues = f"{error.param} {error.clues}"
        droppable = set(DROPPABLE).intersection(re.findall(r"\w+", clues))
        if ABOUT_TOOLS.search(clues) and NO_TOOL_SUPPORT.search(clues) and not droppable:
            raise RunStopped(
                f"{self.endpoint.shown} refuses tools ({self._said(error)}), which the benchmark "
                "needs. Turn on tool calling in the server, set what it asks for in "
                f"{self._flag('extra_body')}, or choose another model."
            )

    def _refusal(self, error: ApiError, meaning: Meaning) -> Reply:
        """The reply for a request that counts against the model. Any other refusal is raised."""
        if meaning is Meaning.REJECTED:
            return Reply("", finish="rejected", notes=[self._said(error)])
        if meaning is Meaning.CUT_OFF:
            return Reply("", finish="length")
        raise self._failure(error, meaning)

    def _failure(self, error: ApiError, meaning: Meaning) -> MedgaugeError:
        url, said, key_flag = self.endpoint.shown, self._said(error), self.spec.key_flag
        match meaning:
            case Meaning.WRONG_KEY:
                problem = "refused the key" if self.endpoint.secrets.credentials else "wants a key"
                return RunStopped(f"{url} {problem} ({said}). Check {key_flag}.")
            case Meaning.NO_CREDIT:
                fix = "Add credit, or raise the spending limit."
                return RunStopped(
                    f"The quota at {url} is used up ({said}). {fix}", rerun_may_help=True
                )
            case Meaning.NOT_SERVED:
                return RunStopped(
                    f"{url} does not serve {self.spec.path} ({said}). "
                    "Check the model's id, and the base URL, which usually ends in /v1."
                )
            case Meaning.THROTTLED:
                return Throttled(said, error.retry_after)
            case Meaning.TRANSIENT:
                return TransientError(said, error.retry_after)
            case Meaning.FORBIDDEN:
                fix = f"A firewall may dislike this item. If all are refused, check {key_flag}"
            case Meaning.IMAGE_TOO_LARGE:
                fix = f"Shrink the images with {self._flag('max_pixels')}, such as 1000000"
            case Meaning.TOO_MANY_IMAGES:
                fix = "Send fewer with --max_image_num"
            case _ if ASKS_FOR_A_FIELD.search(error.clues):
                fix = f"A field that it asks for goes in {self._flag('extra_body')}"
            case _:
                # It is more likely our request's fault than the model's, so it costs no point.
                return RequestRefused(said)
        return RequestRefused(f"{said.removesuffix('.')}. {fix}.")

    def _said(self, error: ApiError) -> str:
        return f"HTTP {error.status}: {self.endpoint.secrets.scrubbed(error.message)}"

    def _flag(self, setting: str) -> str:
        return self.spec.flag_form.format(setting)

    async def close(self) -> None:
        await self._connection.close()


def _signed_by_vllm(body: Any) -> bool:
    return isinstance(body, dict) and str(body.get("system_fingerprint")).startswith("vllm-")
