"""What a question's form decides: the shape of its gold, how a reply is read, and its scores."""

import re

from medgauge.benchmarks.kinds.questions.free_text import FREE_TEXT, open_scores
from medgauge.metrics import answers
from medgauge.metrics.parsing import certainty
from medgauge.utils.errors import DataError
from medgauge.utils.types import Reply
from medgauge.utils.types.samples import Sample


def gold_of(sample: Sample, form: str, fewest_options: int) -> str:
    """The gold in the shape that the reader gives its answers."""
    if form in FREE_TEXT:
        return sample.answer
    if form == "yesno":
        if word := answers.yes_or_no(sample.answer, sample.question):
            return word
        raise DataError(f"the gold answer {sample.answer!r} is neither yes nor no")
    if len(sample.options) < fewest_options:
        raise DataError(f"a choice needs at least two options, and this has {len(sample.options)}")
    letters = sample.answer.upper()
    if not set(letters) <= set(sample.options):
        known = ", ".join(sample.options)
        raise DataError(f"the gold answer {sample.answer!r} is not one of the letters {known}")
    if len(letters) > 1 and form == "choice":
        raise DataError(f"the gold answer {letters} has several letters, but one is asked for")
    return "".join(sorted(set(letters)))


def read_reply(sample: Sample, reply: Reply) -> answers.Reading:
    if reply.finish == "rejected":
        return answers.Reading(None, "rejected")
    cut_off = reply.finish == "length"
    if sample.form == "yesno":
        return answers.read_yes_no(reply.text, question=sample.question, cut_off=cut_off)
    if sample.form in FREE_TEXT:
        return answers.read_short(reply.text, question=sample.question, cut_off=cut_off)
    several = sample.form == "multi"
    return answers.read_choice(reply.text, sample.options, several=several, cut_off=cut_off)


def abstains(sample: Sample, reply: Reply) -> bool:
    """A doubt beside an answer is an answer, and so is an option that reads "I do not know"."""
    if reply.finish != "stop":
        return False
    if certainty.only_abstains(reply.text):
        return not any(map(certainty.only_abstains, [*sample.options.values(), sample.answer]))
    if sample.form in FREE_TEXT:
        return certainty.only_abstains(re.split(r"[.。\n]", answers.visible(reply.text))[0])
    return certainty.admits_not_knowing(reply.text) and read_reply(sample, reply).value is None


def row_scores(sample: Sample, prediction: str | None, correct: bool) -> dict[str, float]:
    value = float(correct)
    if sample.form != "open":
        return {"accuracy": value, "closed_accuracy": value}
    return {"accuracy": value, **open_scores(prediction, sample.answer, correct)}
