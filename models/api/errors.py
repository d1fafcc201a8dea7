"""What an endpoint's error means. Providers agree on few codes, so mostly the words tell."""

import re
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from time import time
from typing import Any

LONGEST_READ = 4000
QUOTED_WORDS = 3
"""So many words of the prompt in a row are taken for a quotation of it."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


TOO_LONG = _words(r"""
    context.(length|window|size|limit) | maximum.(model.length|prompt|input.length)
    | (prompt|input|messages?|text|string)\W(\w+\W){0,3}too.long | too.many.(input.)?tokens
    | (prompt|input)\W(\w+\W){0,4}exceed.{0,60}(token|length) | input.token.count
    | range.of.input.length | inputs.{0,3}tokens.{0,30}must.be | token.limit.exceeded
    | exceeded.model.token.limit | string.above.max.length | reduce.the.length""")
FILTERED = _words(r"""
    content.(filter|polic|management|moderat|exists.risk|safety|violat|block|risk|guideline)
    | (usage|use|safety|bio|cyber|ai).?polic | policy.violation | invalid.prompt | flagged
    | prohibited.content | moderation | guardrail | safety(?!.?(setting|identifier)) | unsafe
    | sensitive.(content|word|information|topic|data) | data.?inspection | recitation | blocklist
    | jailbreak | nsfw | censor | high.risk | community.(guideline|standard) | toxic | harmful
    | (disallowed|objectionable|offensive|illegal|restricted|forbidden|explicit)
      .(content|material|topic) | inappropriate
    | 敏感 | 违规 | 不安全 | 不合规 | 内容(审核|安全|过滤) | 风控
    | 不適切 | コンテンツ.?(フィルタ|ポリシー) | 부적절 | 유해 | 콘텐츠.?(필터|정책)
    | inhalts(filter|richtlinie) | (filtr|pol[ií]ti)\w+.d[eiou].(conte[nú]|contenu)""")
TURNED_DOWN = _words(r"""
    \bblocked | filter(ed|ing) | prohibited | violat | \bpolic(y|ies) | terms.of.(use|service)
    | refus(al|ed.to) | declined | (cannot|can.t|unable.to).(help|assist|comply)""")
OF_THE_CALLER = _words(r"""
    \b(key|account|ip|region|country|organi[sz]ation|firewall|waf|network|proxy|subscription
      |project|schema|parameter|field|header|constraint)s?\b""")
OF_THE_PROMPT = _words(r"messages | prompt | input | content | image | text | none | null")
OUTAGE = _words(r"unavailable | timed?.?out | temporar | overload | internal.(server.)?error")
OUT_OF_CREDIT = _words(r"""
    insufficient.(quota|balance|credit|funds) | credit.balance | out.of.credit | spend(ing)?.limit
    | specified.(\w+.){0,2}usage.limit | billing.(hard.limit|not.active) | arrearage | 余额不足
    | budget.(has.been.|is.)?(exceeded|exhausted) | exceeded.{0,20}budget""")
WRONG_KEY = _words(r"api.key.(not.valid|invalid|expired) | (valid|incorrect).api.key")
NO_ACCESS = _words(r"""
    (api|access|subscription|invalid|this|your|the).(key|token)\b | credential | authenticat
    | access.to.(the.|this.)?model | \b(country|region)\b""")
IMAGE_TOO_LARGE = _words(r"""
    image.{0,80}(too.(large|big)|exceed|larger.than|(smaller|less).than|below|maximum|size.limit)
    | (exceed|too.large|max).{0,60}(image.(size|file|dimension|resolution)|pixels)""")
TOO_MANY_IMAGES = _words(r"too.many.images | number.of.images | at.most.\d+.image | image.count")
REQUEST_TOO_LARGE = _words(r"(request|payload|entity|body).{0,20}(too.large|size.exceed)")
UNFINISHED = _words(r"could.not.finish.the.message | output.limit.was.reached")


class Meaning(Enum):
    REJECTED = auto()
    """The prompt is too long, or a filter has blocked it or its reply."""
    CUT_OFF = auto()
    WRONG_KEY = auto()
    NO_CREDIT = auto()
    NOT_SERVED = auto()
    THROTTLED = auto()
    TRANSIENT = auto()
    FORBIDDEN = auto()
    """For this request, as a firewall may have it."""
    IMAGE_TOO_LARGE = auto()
    TOO_MANY_IMAGES = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class ApiError:
    status: int
    message: str
    """It may quote a key or the prompt."""
    clues: str
    """Its codes and its own words, without what it quotes of the prompt."""
    param: str = ""
    retry_after: float | None = None

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 416, 422)

    def meaning(self, *, images: bool) -> Meaning:
        status, clues = self.status, self.clues
        if status == 402 or OUT_OF_CREDIT.search(clues):
            return Meaning.NO_CREDIT
        if status in (401, 407) or (status < 500 and WRONG_KEY.search(clues)):
            return Meaning.WRONG_KEY
        if status in (404, 405, 410) or status < 400:
            return Meaning.NOT_SERVED
        if status == 429:
            return Meaning.THROTTLED
        if UNFINISHED.search(clues):
            return Meaning.CUT_OFF
        if self._is_rejection():
            return Meaning.REJECTED
        if status in (408, 409, 425) or status >= 500:
            return Meaning.TRANSIENT
        if status == 403:
            return Meaning.WRONG_KEY if NO_ACCESS.search(clues) else Meaning.FORBIDDEN
        if images and TOO_MANY_IMAGES.search(clues):
            return Meaning.TOO_MANY_IMAGES
        too_large = status == 413 or REQUEST_TOO_LARGE.search(clues)
        if images and (too_large or IMAGE_TOO_LARGE.search(clues)):
            return Meaning.IMAGE_TOO_LARGE
        return Meaning.REJECTED if too_large else Meaning.UNKNOWN

    def _is_rejection(self) -> bool:
        """It costs the model its point for good, so an outage or a barred account is none."""
        if self.status > 500 or OUTAGE.search(self.clues):
            return False
        if TOO_LONG.search(self.clues):
            return True
        if self.status == 403 and NO_ACCESS.search(self.clues):
            return False
        if self.param and not OF_THE_PROMPT.match(self.param):
            return False
        if FILTERED.search(self.clues):
            return True
        turned_down = self.status == 451 or (self.is_bad_request and TURNED_DOWN.search(self.clues))
        return bool(turned_down) and not OF_THE_CALLER.search(self.clues)


def error_in(body: Any) -> Any:
    """The error object of an answer, which some gateways send with HTTP 200."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    return body.get("error") or (error_in(choices) if isinstance(choices, list) else None)


def read_error(status: int, body: Any, prompt: str, retry_after: str | None) -> ApiError:
    error = error_in(body) or body
    fields = error if isinstance(error, dict) else {}
    message = str(fields.get("message") or fields.get("detail") or error)
    # A gateway wraps its provider's error, and Azure names its filter in an inner one.
    inner = [fields.get(name) for name in ("code", "type", "status", "innererror", "metadata")]
    codes = " ".join(str(each) for each in inner if each)
    if status == 200:
        status = _status_within(fields, codes)
    clues = _own_words(f"{message[:LONGEST_READ]} {codes[:LONGEST_READ]}", prompt)
    return ApiError(status, message, clues, str(fields.get("param") or ""), _seconds(retry_after))


def _status_within(fields: dict[str, Any], codes: str) -> int:
    for name in ("code", "status", "status_code"):
        if re.fullmatch(r"[45]\d\d", code := str(fields.get(name))):
            return int(code)
    known = {"rate_limit": 429, "api_key": 401, "authentication": 401, "invalid_request": 400}
    return next((status for code, status in known.items() if code in codes), 500)


def _own_words(said: str, prompt: str) -> str:
    """A question about a heart block or a drug's safety must not pass for the server's reason."""
    asked = re.findall(r"\w+", prompt)
    quotable = {tuple(asked[n : n + QUOTED_WORDS]) for n in range(len(asked))}
    pieces = re.split(r"(\w+)", re.sub(r"\\+[nrt]", " ", said))
    words = pieces[1::2]
    for start in range(len(words) - QUOTED_WORDS + 1):
        if tuple(words[start : start + QUOTED_WORDS]) in quotable:
            for place in range(start, start + QUOTED_WORDS):
                pieces[2 * place + 1] = ""
    return " ".join("".join(pieces).split())


def _seconds(retry_after: str | None) -> float | None:
    """The header holds seconds or a date."""
    if not retry_after:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time())
    except ValueError:
        return None
