"""What may be shown of a model's settings, and how the rest is kept out of what a server says.

A key can stand under any name. So a text is shown only where it is known to be harmless.
"""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, quote_plus, unquote, urlsplit

from medgauge.models.base import Identity
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import JsonValue

HIDDEN = "[hidden]"
_SECRET_WORD = r"(?:key|token|secret|cookie|password|auth|authori[sz]ation|authentication)"
_CREDENTIAL = re.compile(
    rf"{_SECRET_WORD}$|(?:^|_)(?:api|access|auth|app|client|session|sub\w*?)?{_SECRET_WORD}(?:_|\d)"
    r"|(?:^|_)(?:keys|secrets|cookies|credentials?|passwd|passphrase|pwd|pin|jwt|bearer|signature)(?:_|$)"
    r"|^(?:sig|code)$"
)
_CHOOSES_THE_MODEL = re.compile(
    r"(?:^|_)(?:provider|model|route|routing|deployment|backend|upstream|target|config)$"
    r"|(?:^|_)(?:model|route|routing|virtual)_key$"
)
_OUT_OF_FORMAT_1 = re.compile("auth|key|token|secret|cookie|password|^sig|^code$", re.IGNORECASE)
"""Replies are saved under an identity that counts every other name."""
_PLAIN_FIELD = re.compile(
    r"(?:^|_)(?:effort|verbosity|type|mode|level|tier|format|choice|stop|category|threshold|detail"
    r"|reasoning|thinking|summary|include|modalities|retention|provider|order|only|ignore|sort"
    r"|route|models?|transforms|quantizations?|collection|template|grammar|regex|language|dtype"
    r"|implementation|backend|method|parser|revision|tokenizer|subfolder|variant|map|memory"
    r"|folder|dir|architectures|strategy|task|runner|impl|pattern|policy)$"
)
_PLAIN_BRANCHES = (
    "response_format",
    "guided_json",
    "structured_outputs",
    "device_map",
    "max_memory",
)
_PLAIN_SEGMENT = re.compile(
    r"|v\d{1,2}(?:(?:alpha|beta)\d?)?|api|openai|anthropic|google|ai|llm|vllm|ollama|chat"
    r"|completions?|compat(?:ible-mode|ibility)?|inference|gateway|proxy|router|paas|engines"
    r"|(?:serving-)?endpoints|openapi|deployments|models|projects|locations|accounts|\[hidden\]",
    re.IGNORECASE,
)
_NAMED_BY_THE_NEXT = ("deployments", "models", "locations")
_KEY_OPTION = re.compile(r"api.?key|secret|password|authorization|token$", re.IGNORECASE)
_SCHEMES = ("bearer", "basic", "token")
SHORTEST_SECRET = 6
"""A shorter value is hidden only under a credential's name."""
PIECE = 8
"""So many characters of a key in a row are taken for a quotation of it."""
LONGEST_MESSAGE = 300


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def is_credential(name: str) -> bool:
    """Whether a value under this name lets a request in, and has no say in its reply."""
    words = _words(name)
    return bool(_CREDENTIAL.search(words)) and not _CHOOSES_THE_MODEL.search(words)


def is_renewable(name: str) -> bool:
    """Whether a header or query value under this name stays out of the model's identity."""
    return is_credential(name) and bool(_OUT_OF_FORMAT_1.search(name))


def public_json(value: Any, name: str = "", *, plain: bool = False) -> Any:
    """--extra_body or --engine_args, with its numbers, its switches and its well-known texts."""
    if value is None or isinstance(value, bool):
        return value
    if is_credential(name):
        return HIDDEN
    if isinstance(value, Mapping):
        plain |= name in _PLAIN_BRANCHES
        return {key: public_json(item, key, plain=plain) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [public_json(item, name, plain=plain) for item in value]
    is_known = plain or _PLAIN_FIELD.search(_words(name))
    return value if isinstance(value, int | float) or is_known else HIDDEN


def public_url(url: str) -> str:
    """The host, and those parts of the path that many endpoints have."""
    parts = urlsplit(url)
    path = "/".join(segment if plain else HIDDEN for segment, plain in _segments(parts))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def _segments(url: SplitResult) -> Iterator[tuple[str, bool]]:
    before = ""
    for segment in url.path.rstrip("/").split("/"):
        yield segment, before in _NAMED_BY_THE_NEXT or bool(_PLAIN_SEGMENT.fullmatch(segment))
        before = segment


def public_identity(identity: Identity) -> Identity:
    """As files show it. A short hash tells apart two models that differ in what is hidden."""
    shown = dict(identity)
    for name in shown.keys() & {"extra_body", "engine_args"}:
        shown[name] = public_json(shown[name])
    if "endpoint" in shown:
        shown["endpoint"] = public_url(str(shown["endpoint"]))
    if json.dumps(shown) == json.dumps(identity):
        return identity
    held = [identity.get(name) for name in ("endpoint", "extra_body", "engine_args")]
    return {**shown, "withheld": digest(held)[:8]}


def without_credentials(options: Any) -> Any:
    """A kind's options are its method, so all are shown but those that are named for a key."""
    if isinstance(options, Mapping):
        return {
            name: HIDDEN if _KEY_OPTION.search(name) else without_credentials(value)
            for name, value in options.items()
        }
    return [without_credentials(item) for item in options] if isinstance(options, list) else options


@dataclass(frozen=True, repr=False)
class Secrets:
    """What an endpoint is sent, and could quote."""

    credentials: frozenset[str]
    others: frozenset[str]
    """Values that are not known to be harmless."""

    @classmethod
    def among(
        cls, url: SplitResult, headers: Mapping[str, str], body: Mapping[str, JsonValue]
    ) -> "Secrets":
        named = [*headers.items(), *parse_qsl(url.query), *_withheld(body, public_json(body))]
        named += [("password", unquote(url.password or url.username or ""))]
        named += [("", unquote(segment)) for segment, plain in _segments(url) if not plain]
        found: dict[bool, set[str]] = {True: set(), False: set()}
        for name, value in named:
            found[is_credential(name)].update(_pieces(value))
        long_enough = (value for value in found[False] if len(value) >= SHORTEST_SECRET)
        return cls(frozenset(found[True]), frozenset(long_enough))

    def scrubbed(self, message: str) -> str:
        """An error in one short line. It may quote a key in part, or in another encoding."""
        message = " ".join(message[: 50 * LONGEST_MESSAGE].split())
        message = self._in_errors.sub(HIDDEN, message)
        return re.sub(r"[\w%+=~-]+", self._unless_quoted, message)[:LONGEST_MESSAGE]

    def hidden_in(self, reply: str) -> str:
        """Only a whole key is hidden here, and no placeholder such as `ollama`, which is a word."""
        return self._in_replies.sub(HIDDEN, reply)

    def _unless_quoted(self, word: re.Match[str]) -> str:
        is_plain = word[0].isalpha() and word[0][1:].islower()
        return word[0] if is_plain or self._runs.isdisjoint(_runs(word[0])) else HIDDEN

    @cached_property
    def _runs(self) -> set[str]:
        return {run for secret in self.credentials | self.others for run in _runs(secret)}

    @cached_property
    def _in_errors(self) -> re.Pattern[str]:
        secrets = self.credentials | self.others
        return _any_of(spelling for secret in secrets for spelling in _spellings(secret))

    @cached_property
    def _in_replies(self) -> re.Pattern[str]:
        keys = {key for key in self.credentials if len(key) >= SHORTEST_SECRET}
        keys |= {value for value in self.others if len(value) >= 2 * PIECE}
        return _any_of(key for key in keys if not re.fullmatch(r"[A-Z]?[a-z -]{1,12}", key))


def _withheld(given: Any, shown: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each value that `public_json` has hidden, with its name."""
    if isinstance(given, Mapping):
        for key, item in given.items():
            hidden = shown == HIDDEN
            yield from _withheld(item, HIDDEN if hidden else shown[key], name if hidden else key)
    elif isinstance(given, list):
        for place, item in enumerate(given):
            yield from _withheld(item, HIDDEN if shown == HIDDEN else shown[place], name)
    elif shown == HIDDEN:
        yield name, str(given)


def _pieces(value: str) -> set[str]:
    """A server may quote one cookie of several, or a key without the word Bearer."""
    words = [word for word in re.split(r"[\s;,]+", value) if word.lower() not in _SCHEMES]
    values = [word.partition("=")[2].strip("\"'") for word in words if "=" in word.rstrip("=")]
    return {*words, *values} - {""}


def _spellings(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    spelt = {secret, quote(secret), quote_plus(secret), escape(secret), unquote(secret)}
    encoded = {b64encode(secret.encode()).decode()} if len(secret) >= SHORTEST_SECRET else set()
    return spelt | encoded | {in_json, in_json.replace("/", r"\/")}


def _runs(text: str) -> Iterator[str]:
    return (text[start : start + PIECE] for start in range(len(text) - PIECE + 1))


def _any_of(secrets: Iterable[str]) -> re.Pattern[str]:
    """A short one counts only as a whole word, or `x` would leave no message readable."""
    patterns = [
        re.escape(secret) if len(secret) >= SHORTEST_SECRET else rf"\b{re.escape(secret)}\b"
        for secret in sorted(secrets, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)")
