"""The fields of a request, and what an endpoint's refusals have taught about them."""

import re
from collections.abc import Mapping

from medgauge.models.api.errors import TOO_LONG, UNFINISHED, ApiError
from medgauge.utils.types import Json, JsonValue, Request

LIMITS = ("max_tokens", "max_completion_tokens")
NEUTRAL = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
"""A vLLM server fills in what is left out from the checkpoint's generation_config.json."""
# Of several that one refusal names, the first goes.
DROPPABLE = ("stream_options", "seed", "top_p", "temperature", "max_tokens")
MOST_STOPS = 4
"""OpenAI takes no more. The reply is cut at all of them afterwards."""
USUAL_LIMIT = 4096
"""A larger limit may be what overflows a context, though the server does not say so."""
UNSUPPORTED = re.compile(
    r"unsupported|not support|deprecated|unknown (name|parameter|field)|cannot both be"
    r"|unrecognized|unexpected (field|key)|inputs are not permitted",
    re.IGNORECASE,
)
ABOUT_THE_LIMIT = re.compile(
    r"max.?(completion.|new.|output.)?tokens|output tokens|in the completion", re.IGNORECASE
)
ABOUT_STOP = re.compile(r"\bstop(\b|.?sequence)", re.IGNORECASE)
MOST_RIVALS = re.compile(
    r"log.?prob.*?(?:less than or equal to|at most|<=|max\w*(?: allowed)?(?: value)?(?: is| of|:)?"
    r"|between \d+ and|\[\d+,) ?(\d+)",
    re.IGNORECASE,
)
ABOUT_STREAMING = re.compile(r"(\b|_)stream(ing|ed)?\b|流式", re.IGNORECASE)


class Parameters:
    def __init__(
        self,
        extra: Mapping[str, JsonValue],
        defaults: Mapping[str, JsonValue],
        *,
        plain_text: bool,
        takes_stop: bool,
    ) -> None:
        """`extra` is the user's, and wins. `defaults` are ours, and any of them may be dropped."""
        self.extra, self.defaults = extra, dict(defaults)
        self.has_own_limit = bool(extra.keys() & LIMITS)
        self.answered = False
        """Whether a request has had a reply, which shows that streaming is not demanded."""
        self._plain_text = plain_text
        self._rivals_field = "logprobs" if plain_text else "top_logprobs"
        self._refused: set[str] = set() if takes_stop else {"stop"}
        self._most_rivals: int | None = None
        self._most_tokens: int | None = None

    def fields(self, request: Request, limit: int | None) -> tuple[Json, list[str]]:
        """With a note of each departure from the request, for `Reply.notes`."""
        sampling = request.sampling
        wanted: Json = {"temperature": sampling.temperature}
        if sampling.temperature:
            wanted["seed"] = sampling.seed
        if sampling.top_p != 1:
            wanted["top_p"] = sampling.top_p
        if sampling.repetition_penalty != 1:
            wanted["repetition_penalty"] = sampling.repetition_penalty
        dropped = sorted(self._refused & wanted.keys())
        notes = [f"the endpoint refused {name}, so its own default was used" for name in dropped]
        body = {k: v for k, v in (self.defaults | wanted).items() if k not in self._refused}
        if self.extra.get("stream", body.get("stream")) and "stream_options" not in self._refused:
            body["stream_options"] = {"include_usage": True}
        if request.stop and "stop" not in self._refused:
            body["stop"] = list(request.stop[:MOST_STOPS])
        if request.top_logprobs:
            rivals = min(request.top_logprobs, self._most_rivals or request.top_logprobs)
            body |= {"logprobs": True, self._rivals_field: rivals}
            if rivals < request.top_logprobs:
                notes.append(f"the endpoint reports only the {rivals} likeliest tokens")
        if limit != sampling.max_new_tokens:
            notes.append("the endpoint left the reply fewer tokens than --max_new_tokens")
        if limit is not None and not self.has_own_limit:
            # The older name comes first: a server that does not know the newer one ignores it.
            name = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            body[name] = allowed = min(limit, self._most_tokens or limit)
            if allowed < limit:
                notes.append(f"the endpoint allows a reply only {allowed} tokens")
        return body | dict(self.extra), notes

    def most_tokens(self, limit: int) -> int:
        """The user's own fields may set another limit, and ask for several replies."""
        own = {name: value for name, value in self.extra.items() if isinstance(value, int)}
        return max((own[name] for name in LIMITS if name in own), default=limit) * own.get("n", 1)

    def learn(self, error: ApiError, body: Json) -> bool:
        """Whether the request has changed so that it is worth sending again."""
        refused = self.unsupported(error, body) - self.extra.keys()
        ours = [name for name, value in self.defaults.items() if body.get(name) == value]
        if name := next((name for name in (*DROPPABLE, *ours) if name in refused), None):
            self._refused.add(name)
            return True
        if "stop" in body.keys() - self.extra and ABOUT_STOP.search(f"{error.param} {error.clues}"):
            self._refused.add("stop")
            return True
        may_stream = "stream" not in {*body, *self._refused} and (
            "stream" in self.defaults or not self.answered
        )
        if may_stream and ABOUT_STREAMING.search(f"{error.param} {error.clues}"):
            self.defaults["stream"] = True
            return True
        return self._learn_most_rivals(error, body) or self._learn_most_tokens(error, body)

    def _learn_most_rivals(self, error: ApiError, body: Json) -> bool:
        asked = 0 if self._rivals_field in self.extra else body.get(self._rivals_field, 0)
        stated = MOST_RIVALS.search(f"{error.param} {error.clues}")
        if not (stated and 0 < int(stated[1]) < asked):
            return False
        self._most_rivals = int(stated[1])
        return True

    def _learn_most_tokens(self, error: ApiError, body: Json) -> bool:
        asked = self._limit_blamed(error, body)
        if not asked or TOO_LONG.search(error.clues):
            return False
        numbers = re.findall(r"(?<![\w<-])\d[\d,]*\d(?![\w>-])", error.message)
        stated = [int(number.replace(",", "")) for number in numbers]
        # A status code may stand among them.
        most = max((n for n in stated if 500 < n < asked), default=None)
        self._most_tokens = most or self._most_tokens
        return bool(most)

    def may_fit_in_fewer(self, error: ApiError, body: Json) -> bool:
        """Whether the reply's token limit may be all that overflows the context."""
        large = self._limit(body) > (1 if self._plain_text else USUAL_LIMIT)
        return bool(self._limit_blamed(error, body) or (large and TOO_LONG.search(error.clues)))

    def _limit_blamed(self, error: ApiError, body: Json) -> int:
        named = ABOUT_THE_LIMIT.search(f"{error.param} {error.clues}")
        return self._limit(body) if named and not UNFINISHED.search(error.clues) else 0

    def _limit(self, body: Json) -> int:
        """The one that we set, or 0."""
        return 0 if self.has_own_limit else int(max(body.get(name, 0) for name in LIMITS))

    @staticmethod
    def unsupported(error: ApiError, body: Json) -> set[str]:
        """Reasoning models refuse some fields, and only the refusal tells which."""
        if not UNSUPPORTED.search(error.clues):
            return set()
        words = [error.param] if error.param else re.findall(r"\w+", error.clues)
        return (body.keys() - {"model", "messages", "prompt"}) & set(words)
