"""What a user is told when an endpoint turns a request down."""

import re
from dataclasses import dataclass

from medgauge.models.api.endpoints import Endpoint
from medgauge.models.api.errors import ApiError, Meaning
from medgauge.models.api.parameters import DROPPABLE, UNSUPPORTED
from medgauge.models.base import ModelSpec
from medgauge.utils.errors import (
    MedgaugeError,
    RequestRefused,
    RunStopped,
    Throttled,
    TransientError,
    Unsupported,
)
from medgauge.utils.types import Reply, Request

ABOUT_TOOLS = re.compile(r"\btool|function.call", re.IGNORECASE)
NO_TOOL_SUPPORT = re.compile(rf"{UNSUPPORTED.pattern}|requires --|support tool", re.IGNORECASE)
ASKS_FOR_A_FIELD = re.compile(r"\b(set|parameters?|fields?|required|missing)\b", re.IGNORECASE)
ABOUT_SCORING = re.compile(
    r"log.?prob|\becho\b|return_token_ids|continue_final_message|add_generation_prompt"
    r"|prefill|assistant|(last|final).(message|role|turn)",
    re.IGNORECASE,
)
NOT_IMPLEMENTED = 501


@dataclass(frozen=True)
class Refusals:
    endpoint: Endpoint
    spec: ModelSpec

    def said(self, error: ApiError) -> str:
        return f"HTTP {error.status}: {self.endpoint.secrets.scrubbed(error.message)}"

    def flag(self, setting: str) -> str:
        return self.spec.flag_form.format(setting)

    def stop_if_tools_refused(self, error: ApiError) -> None:
        """Servers say so with a 400, a 404 or a 500, so only the words tell."""
        clues = f"{error.param} {error.clues}"
        droppable = set(DROPPABLE).intersection(re.findall(r"\w+", clues))
        if ABOUT_TOOLS.search(clues) and NO_TOOL_SUPPORT.search(clues) and not droppable:
            raise RunStopped(
                f"{self.endpoint.shown} refuses tools ({self.said(error)}), which the benchmark "
                "needs. Turn on tool calling in the server, set what it asks for in "
                f"{self.flag('extra_body')}, or choose another model."
            )

    def stop_if_figures_refused(self, request: Request, error: ApiError) -> None:
        """For a request that wants log-probabilities, of its reply or of its continuations."""
        clues, meaning = f"{error.param} {error.clues}", error.meaning(images=bool(request.images))
        if request.continuations:
            unknown_field = None if request.images else UNSUPPORTED.search(clues)
            named = ABOUT_SCORING.search(clues) or unknown_field
        else:
            named = re.search("log.?prob", clues, re.IGNORECASE)
        # llama.cpp gives a 500 for a field that it does not take, and OpenAI a 403.
        is_refusal = meaning in (Meaning.UNKNOWN, Meaning.FORBIDDEN, Meaning.NOT_SERVED)
        if named and (is_refusal or error.status in (500, NOT_IMPLEMENTED)):
            raise self.no_figures(request, self.said(error))

    def no_figures(self, request: Request, why: str) -> Unsupported:
        if not request.continuations:
            what, fix = "log-probabilities", "Use --confidence stated or votes, or another endpoint"
        elif self.spec.options.chat_template is False:
            what, fix = "log-likelihoods", "Use --scoring generate, or a server such as vLLM's"
        else:
            what = "log-likelihoods"
            fix = (
                "On the chat route they need vLLM's prompt_logprobs. Use --scoring generate, or "
                f"{self.flag('chat_template')} False for a server whose completions route has echo"
            )
        return Unsupported(f"{self.endpoint.shown} gives no {what} ({why}). {fix}.")

    def reply(self, error: ApiError, meaning: Meaning) -> Reply:
        """For a request that counts against the model. Any other refusal is raised."""
        if meaning is Meaning.REJECTED:
            return Reply("", finish="rejected", notes=[self.said(error)])
        if meaning is Meaning.CUT_OFF:
            return Reply("", finish="length")
        unserved = meaning is Meaning.NOT_SERVED or error.status == NOT_IMPLEMENTED
        if unserved and self.spec.options.chat_template is False:
            raise Unsupported(
                f"{self.endpoint.shown} does not serve {self.spec.path} on the completions route, "
                f"which plain text needs ({self.said(error)}). Check the model's id and the base "
                f"URL, or pass {self.flag('chat_template')} True."
            )
        raise self.failure(error, meaning)

    def failure(self, error: ApiError, meaning: Meaning) -> MedgaugeError:
        url, said, key_flag = self.endpoint.shown, self.said(error), self.spec.key_flag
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
                fix = f"Shrink the images with {self.flag('max_pixels')}, such as 1000000"
            case Meaning.TOO_MANY_IMAGES:
                fix = "Send fewer with --max_image_num"
            case _ if ASKS_FOR_A_FIELD.search(error.clues):
                fix = f"A field that it asks for goes in {self.flag('extra_body')}"
            case _:
                # It is more likely our request's fault than the model's, so it costs no point.
                return RequestRefused(said)
        return RequestRefused(f"{said.removesuffix('.')}. {fix}.")
