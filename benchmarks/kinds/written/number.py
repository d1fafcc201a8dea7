"""Calculations: a number within limits or a tolerance, a date, or weeks and days."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_EVEN, Decimal

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions.prompts import template_name
from medgauge.benchmarks.kinds.written.base import Written
from medgauge.metrics.parsing.numbers.reader import read_value
from medgauge.metrics.parsing.numbers.values import (
    DateOrder,
    Form,
    Notation,
    amount,
    find,
    spelled,
)
from medgauge.metrics.parsing.reply import fold
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.types import Chat, JsonValue, Outcome, Record, Replies, status_of
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Text, View

log = logging.getLogger(__name__)

LIMITS = ("low", "high")
LONGEST_UNIT = 30


class NumberOptions(Options):
    relative_tolerance: float = 0.0
    """The share by which a number may miss a gold that has no low and high, as in 0.05 for 5%."""

    def check(self, *, has_judge: bool) -> None:
        if not 0 <= self.relative_tolerance < 1:
            raise SettingsError(
                "--relative_tolerance is a share, from 0 to below 1. For 5%, write 0.05."
            )


class Number(Written):
    """Accuracy. A sample's `answer` is a number with or without a unit, a date, or weeks and days.

    Its `gold` may give the limits `low` and `high`, or say that the reply is first `rounded`.
    """

    options: NumberOptions
    templates = {
        "number": "{question}\nAnswer with a single number{in_unit}.",
        "date": "{question}\nAnswer with a single date, as YYYY-MM-DD.",
        "weeks": "{question}\nAnswer in whole weeks and days.",
        "number_zh": "{question}\n请用一个数字作答{in_unit}。",
        "date_zh": "{question}\n请用一个日期作答，格式为 YYYY-MM-DD。",
        "weeks_zh": "{question}\n请用整周数和天数作答。",
    }
    reasoning_request = r"Think it through first, and end with that answer in \boxed{}."
    optional_fields = ["in_unit"]
    date_order: DateOrder | None = None
    """How 02/03/2024 is read, in a gold or a reply."""
    max_new_tokens = 1024
    brief_rows = True

    def checked(self, sample: Sample) -> Sample:
        sample = super().checked(sample)
        gold = {} if sample.gold is None else sample.gold
        if not isinstance(gold, dict) or set(gold) not in (set(), set(LIMITS), {"rounded"}):
            raise DataError(f"the gold must hold low and high, or rounded, and is {gold!r:.60}")
        value, notation = stated_value(sample.answer, "the answer", self.date_order)
        low, high = self.limits(sample)
        least, right, greatest = (amount(each, notation.form) for each in (low, value, high))
        if not least <= right <= greatest:
            raise DataError(f"the answer {value} is not within its limits, {low} to {high}")
        sample.settle(notation.form, sample.answer)
        return sample

    def check_items(self, samples: Sequence[Sample]) -> None:
        if self.options.relative_tolerance and not any(map(_takes_a_tolerance, samples)):
            said = "--relative_tolerance has no effect: it is for numbers without limits."
            log.warning(Shareable(f"Warning: {said}"))

    def notation(self, sample: Sample) -> Notation:
        return stated_value(sample.answer, "the answer", self.date_order)[1]

    def limits(self, sample: Sample) -> tuple[str, str]:
        """The least and the greatest right value.

        A tolerance stays out of the sample and its id, so saved replies can be scored with another.
        """
        value, notation = stated_value(sample.answer, "the answer", self.date_order)
        if "low" in (sample.gold or ()):
            low, high = (_limit(str(sample.gold[end]), end, notation) for end in LIMITS)
            return low, high
        if notation.form != "number" or sample.gold:
            return value, value
        number = Decimal(value)
        slack = abs(number) * Decimal(str(self.options.relative_tolerance))
        return spelled(number - slack), spelled(number + slack)

    def asked(self, sample: Sample) -> str:
        notation = self.notation(sample)
        in_unit = f" ({notation.unit})" if notation.unit else ""
        name = template_name(notation.form, sample.language)
        name = name if name in self.prompts else notation.form
        return self.prompt(name, question=sample.question, in_unit=in_unit)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply, notation, limits = replies[-1], self.notation(sample), self.limits(sample)
        text = "" if reply.finish == "rejected" else reply.text
        cut_off = reply.finish == "length"
        reading = read_value(text, notation, question=sample.question, cut_off=cut_off)
        correct = False
        if reading.value is not None:
            said, low, high = (amount(each, notation.form) for each in (reading.value, *limits))
            if (sample.gold or {}).get("rounded") and said != low:
                said = said.to_integral_value(ROUND_HALF_EVEN)
            correct = low <= said <= high
        status = status_of(reply, answered=reading.value is not None)
        details = {"rule": reading.rule, "limits": list(limits)}
        return Outcome(status, reading.value, correct, {"accuracy": float(correct)}, details)

    def metrics(self) -> Mapping[str, Metric]:
        return {"accuracy": Mean("accuracy", description=Accuracy.description)}

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        match record.get("limits"):
            case [low, high] if low != high:
                return View(more=[Text("Counts as right", f"{low} to {high}")])
        return None

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        settings = super().comparison_settings()
        return {name: v for name, v in settings.items() if v or name != "relative_tolerance"}


def stated_value(text: str, called: str, order: DateOrder | None) -> tuple[str, Notation]:
    """The value of a gold or a limit, which must hold nothing else but a number's unit."""
    text = fold(text).strip()
    forms: list[Form] = ["date", "weeks", "number"]
    for form in forms:
        found = find(text, Notation(form, order))
        if len(found) != 1 or text[: found[0].start].strip(" (['\"+"):
            continue
        value, start, end = found[0]
        rest = text[end:].strip()
        if value is None:
            raise DataError(f"{called} {text!r} is no clear date. Write it as YYYY-MM-DD")
        # "6 weeks" is a number with a unit, which may have a tolerance.
        is_whole = form == "date" or len(re.findall(r"\d+", text[start:end])) > 1
        if form != "number" and is_whole and not rest.strip(" )]'\""):
            return value, Notation(form, order)
        if form == "number" and _is_unit(rest):
            return value, Notation(form, order, rest)
    raise DataError(f"{called} {text[:60]!r} is not one number, one date, or weeks and days")


def _is_unit(text: str) -> bool:
    is_a_bound = re.match(r"[-+.,:]|(?:or|and|to)\b", text)
    return len(text) <= LONGEST_UNIT and not is_a_bound


def _limit(text: str, end: str, notation: Notation) -> str:
    """In the answer's form and unit."""
    stated_value(text, f"the limit `{end}`", notation.date_order)
    is_a_date = notation.form != "date" and find(text, replace(notation, form="date"))
    found = find(fold(text), notation)
    if is_a_date or len(found) != 1 or found[0].value is None:
        raise DataError(f"the limit `{end}` is {text!r}, which is not of the answer's kind")
    return found[0].value


def _takes_a_tolerance(sample: Sample) -> bool:
    return sample.form == "number" and not sample.gold
