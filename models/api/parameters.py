"""The fields of a request, and what an endpoint's refusals have taught about them."""

import re
from collections.abc import Mapping

from medgauge.models.api.errors import TOO_LONG, UNFINISHED, ApiError
from medgauge.utils.types import Json, JsonValue, Sampling

LIMITS = ("max_tokens", "max_completion_tokens")
NEUTRAL = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
"""A vLLM server fills in what is left out from the checkpoint's generation_config.json."""
# Of several that one refusal names, the first goes.
DROPPABLE = ("stream_options", "seed", "top_p", "temperature", "max_tokens")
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
ABOUT_STREAMING = re.compile(r"(\b|_)stream(ing|ed)?\b|流式", re.IGNORECASE)


class Parameters:
    def __init__(self, extra: Mapping[str, JsonValue], defaults: Mapping[str, JsonValue]) -> None:
        """`extra` is the user's, and wins. `defaults` are ours, and any of them may be dropped."""
        self.extra, self.defaults = extra, dict(defaults)
        self.has_own_limit = bool(extra.keys() & LIMITS)
        self.answered = False
        """Whether a request has had a reply, which shows that streaming is not demanded."""
        self._refused: set[str] = set()
        self._most_tokens: int | None = None

    def fields(self, sampling: Sampling, *, limited: bool) -> tuple[Json, list[str]]:
        """With a note of each departure from the request, for `Reply.notes`."""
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
        if not limited:
            notes.append("the endpoint left the reply fewer tokens than --max_new_tokens")
        elif not self.has_own_limit:
            # The older name comes first: a server that does not know the newer one ignores it.
            name = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            limit = min(sampling.max_new_tokens, self._most_tokens or sampling.max_new_tokens)
            body[name] = limit
            if limit < sampling.max_new_tokens:
                notes.append(f"the endpoint allows a reply only {limit} tokens")
        return body | dict(self.extra), notes

    def learn(self, error: ApiError, body: Json) -> bool:
        """Whether the request has changed so that it is worth sending again."""
        refused = self.unsupported(error, body) - self.extra.keys()
        ours = [name for name, value in self.defaults.items() if body.get(name) == value]
        if name := next((name for name in (*DROPPABLE, *ours) if name in refused), None):
            self._refused.add(name)
            return True
        may_stream = "stream" not in {*body, *self._refused} and (
            "stream" in self.defaults or not self.answered
        )
        if may_stream and ABOUT_STREAMING.search(f"{error.param} {error.clues}"):
            self.defaults["stream"] = True
            return True
        return self._learn_most_tokens(error, body)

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

    def may_fit_without_limit(self, error: ApiError, body: Json) -> bool:
        """With no limit, the reply gets the room that is left."""
        large = self._limit(body) > USUAL_LIMIT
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
        return (body.keys() - {"model", "messages"}) & set(words)
