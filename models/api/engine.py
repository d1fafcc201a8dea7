"""Any endpoint that speaks OpenAI's chat-completions protocol, or for plain text its older one."""

import asyncio
from dataclasses import replace
from typing import Any

from medgauge.models.api.batches import BatchRoutes, Line, Sent
from medgauge.models.api.connection import Connection
from medgauge.models.api.endpoints import find_endpoint
from medgauge.models.api.errors import ApiError, Meaning, error_in, read_error
from medgauge.models.api.images import Encoder, claude_limits
from medgauge.models.api.likelihoods import NOT_FOR_SCORING, Echo, PromptLogprobs, Reading, scored
from medgauge.models.api.logprobs import MALFORMED
from medgauge.models.api.parameters import NEUTRAL, Parameters
from medgauge.models.api.protocol import read_reply, stopped_at_once, write_messages, write_tools
from medgauge.models.api.refusals import Refusals
from medgauge.models.api.secrets import is_renewable
from medgauge.models.base import Model, ModelSpec
from medgauge.models.families import Family
from medgauge.models.local.chats import shape, shaping
from medgauge.models.local.plain_text import plain_text_mark
from medgauge.models.local.replies import cut_at_stop
from medgauge.utils.errors import (
    CallFailed,
    MedgaugeError,
    RunStopped,
    SettingsError,
    TransientError,
    Unreachable,
)
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Capability, Json, Reply, Request

DEFAULT_CONCURRENCY = 16
LISTING_SECONDS = 10.0
STREAMING = ("stream", "stream_options")
SHRUNK = "images were shrunk to the provider's size limit"


class OpenAIModel(Model):
    honours = ("extra_body", "extra_headers", "chat_template")

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        self.spec, self.family = spec, family
        self.endpoint = endpoint = find_endpoint(spec, family.provider or "openai")
        self.concurrency = spec.concurrency or DEFAULT_CONCURRENCY
        self.remote_host = None if endpoint.on_this_machine else endpoint.host
        self._refusals = refusals = Refusals(endpoint, spec)
        self.plain_text = spec.options.chat_template is False
        if self.plain_text and family.served:
            flag = refusals.flag("chat_template")
            raise SettingsError(f"{family.name}'s server takes no plain text. Leave out {flag}.")
        self.capabilities = self._capabilities()
        extra = spec.options.extra_body
        asking = "prompt" if self.plain_text else "messages"
        if extra.keys() & {asking, "model"}:
            raise SettingsError(f"{refusals.flag('extra_body')} cannot set {asking} or model.")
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
            **plain_text_mark(self),
        }
        # OpenAI may keep a request unless told not to, and other providers refuse the field.
        at_openai = f".{endpoint.host}".endswith(".api.openai.com")
        defaults = {"store": False} if at_openai and not self.plain_text else {}
        self.parameters = Parameters(
            extra, defaults, plain_text=self.plain_text, takes_stop=not family.served
        )
        self._connection = Connection(endpoint)
        self.batch_routes = BatchRoutes(self._connection, refusals)
        has_none = endpoint.is_a_providers and family.provider not in ("openai", "azure")
        self.takes_batches = not (has_none or family.served or self.plain_text)
        self._is_claude = family.provider == "claude" or "claude" in (spec.path or "").lower()
        self._strict_images = False
        self._is_vllm = False
        self._listed = family.served or endpoint.is_a_providers
        self._listing = asyncio.Lock()
        self._has_given: set[Capability] = set()
        self._unfinished: dict[str, list[Reading]] = {}
        """So that a retry goes on from the continuation at which its call failed."""

    def _capabilities(self) -> list[Capability]:
        """What an endpoint may be able to do. Only its first answer tells whether it can."""
        if self.family.served:
            return ["images"]
        if self.plain_text:
            return ["logprobs", "loglikelihoods"]
        able: list[Capability] = ["images", "logprobs"]
        if not self.family.one_turn:  # Joining the turns would part a call from its result.
            able.append("tools")
        if not self.endpoint.is_a_providers:  # None reports on a prompt of turns.
            able.append("loglikelihoods")
        return able

    async def generate(self, request: Request) -> Reply:
        self.require_capabilities(request)
        if not self._listed:
            await self._look_for_vllm()
        request, notes = shape(request, self.family)
        respond = self._score if request.continuations else self._write
        while True:
            strict = self._strict_images
            limits = claude_limits(len(request.images), strict=strict) if self._is_claude else None
            encoder = Encoder(limits)
            if request.images:
                messages, rewritten = await asyncio.to_thread(write_messages, request, encoder)
            else:
                messages, rewritten = write_messages(request, encoder)
            answer = await respond(request, messages, notes + rewritten)
            if isinstance(answer, Reply):
                if encoder.shrank:
                    return replace(answer, image_sizes=encoder.sizes, notes=[*answer.notes, SHRUNK])
                return answer
            meaning = answer.meaning(images=bool(request.images))
            if meaning is not Meaning.IMAGE_TOO_LARGE or strict or not limits:
                return self._refusals.reply(answer, meaning)
            self._strict_images = True

    async def _write(
        self, request: Request, messages: list[Json], notes: list[str]
    ) -> Reply | ApiError:
        prompt = {"prompt": request.text} if self.plain_text else {"messages": messages}
        answer = await self._complete(request, prompt | self._tools(request), notes)
        return answer if isinstance(answer, ApiError) else self._finished(request, answer)

    def _finished(self, request: Request, answer: Reply) -> Reply:
        if request.top_logprobs and answer.text and answer.finish != "rejected":
            if not answer.logprobs:
                raise self._without_figures(request)
            self._has_given.add("logprobs")
        return self._without_keys(cut_at_stop(answer, request.stop))

    async def _complete(self, request: Request, prompt: Json, notes: list[str]) -> Reply | ApiError:
        """Sends the request again for as long as an answer tells what to change."""
        limit: int | None = request.sampling.max_new_tokens
        while True:
            knew_vllm = self._is_vllm
            fields, departures = self.parameters.fields(request, limit)
            body = {"model": self.spec.path, **prompt, **fields}
            said = await self._post(request, body)
            if not isinstance(said, ApiError):
                self.parameters.answered = True
                if not knew_vllm and _signed_by_vllm(said):
                    self._note_vllm()
                elif request.stop and "stop" in body and stopped_at_once(said):
                    # A server also stops in the white space before a reply, or in its reasoning.
                    request = replace(request, stop=())
                else:
                    wanted = bool(request.top_logprobs)
                    return read_reply(said, notes + departures, logprobs=wanted)
            elif not self._learns(request, said, body):
                refused = said.is_bad_request and self.parameters.may_fit_in_fewer(said, body)
                if not (limit and refused) or (self.plain_text and limit == 1):
                    return said
                # With no limit, the completions route writes 16 tokens.
                limit = limit // 2 if self.plain_text else None

    def most_tokens(self, limit: int) -> int:
        return self.parameters.most_tokens(limit)

    async def batch_request(self, request: Request) -> tuple[Json, Sent]:
        """The body of the request's line in a batch job."""
        self.require_capabilities(request)
        request, notes = shape(request, self.family)
        if request.images:
            messages, rewritten = await asyncio.to_thread(write_messages, request, Encoder(None))
        else:
            messages, rewritten = write_messages(request, Encoder(None))
        fields, departures = self.parameters.fields(request, request.sampling.max_new_tokens)
        fields = {name: value for name, value in fields.items() if name not in STREAMING}
        ours = {name: value for name, value in fields.items() if name not in self.parameters.extra}
        body = {"model": self.spec.path, "messages": messages, **self._tools(request), **fields}
        return body, Sent(ours, notes + rewritten + departures)

    def batch_reply(self, request: Request, sent: Sent, line: Line) -> Reply | None:
        """None where only the further tries of `generate` give the reply of a direct run."""
        body = {**self._tools(request), **sent.fields, **self.parameters.extra}
        if line.status == 200 and not error_in(line.body):
            if request.stop and "stop" in body and stopped_at_once(line.body):
                return None
            reply = read_reply(line.body, sent.notes, logprobs=bool(request.top_logprobs))
            return self._finished(request, reply)
        error = read_error(line.status, line.body, request.text, None)
        if self._learns(request, error, body):
            raise TransientError(self._refusals.said(error))
        meaning = error.meaning(images=bool(request.images))
        may_fit = error.is_bad_request and self.parameters.may_fit_in_fewer(error, body)
        if may_fit or (self._is_claude and meaning is Meaning.IMAGE_TOO_LARGE):
            return None
        return self._refusals.reply(error, meaning)

    def _learns(self, request: Request, error: ApiError, body: Json) -> bool:
        """Whether the request has changed. A refusal that no change would mend stops the run."""
        if "tools" in request.needs:
            self._refusals.stop_if_tools_refused(error)
        if error.is_bad_request and self.parameters.learn(error, body):
            return True
        if request.top_logprobs and "logprobs" not in self._has_given:
            self._refusals.stop_if_figures_refused(request, error)
        if error.is_bad_request and (refused := self.parameters.unsupported(error, body)):
            said = self._refusals.said(error)
            raise RunStopped(
                f"{self.endpoint.shown} refuses {min(refused)} ({said}). Leave it out."
            )
        return False

    async def _score(
        self, request: Request, messages: list[Json], notes: list[str]
    ) -> Reply | ApiError:
        """A request for each continuation, in turn, so that --concurrency holds."""
        given = request.continuations
        method = Echo(request.text, given) if self.plain_text else PromptLogprobs(messages, given)
        name = digest([request.id, messages, given])
        readings = self._unfinished.pop(name, [])
        extra = {k: v for k, v in self.parameters.extra.items() if k not in NOT_FOR_SCORING}
        try:
            for asked in method.asks[len(readings) :]:
                body = {"model": self.spec.path, **extra, "temperature": 0, **asked}
                said = await self._post(request, body)
                if isinstance(said, ApiError):
                    if "loglikelihoods" not in self._has_given:
                        self._refusals.stop_if_figures_refused(request, said)
                    if said.meaning(images=False) in (Meaning.THROTTLED, Meaning.TRANSIENT):
                        self._unfinished[name] = readings
                    return said
                if not (isinstance(said, dict) and said.get("choices")):
                    raise TransientError("the server's answer is not a completion")
                readings.append(method.read(said, asked))
            reply = scored(method, readings, len(given), notes)
        except TransientError:
            self._unfinished[name] = readings
            raise
        except MALFORMED:
            raise self._without_figures(request) from None
        self._has_given.add("loglikelihoods")
        return reply

    async def _post(self, request: Request, body: Json) -> Any:
        """The answer's body, or an ApiError."""
        route = "completions" if self.plain_text else "chat/completions"
        status, said, wait = await self._connection.ask(route, body, self.spec.timeout)
        if status == 200 and not error_in(said):
            return said
        return read_error(status, said, request.text, wait)

    def _without_figures(self, request: Request) -> MedgaugeError:
        """An endpoint that has given them before may have passed this call to another server."""
        if ("loglikelihoods" if request.continuations else "logprobs") in self._has_given:
            return TransientError("the server's answer lacks the log-probabilities")
        return self._refusals.no_figures(request, "it accepted the fields, and ignored them")

    def _tools(self, request: Request) -> Json:
        if request.tools and "tools" in self.parameters.extra:
            raise RunStopped(
                f"The tools in {self._refusals.flag('extra_body')} would replace the "
                "benchmark's own. Leave them out."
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
        return replace(reply, text=text, reasoning=reasoning, notes=notes, logprobs=())

    async def close(self) -> None:
        await self._connection.close()


def _signed_by_vllm(body: Any) -> bool:
    return isinstance(body, dict) and str(body.get("system_fingerprint")).startswith("vllm-")
