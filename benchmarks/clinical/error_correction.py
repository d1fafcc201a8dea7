"""MEDEC's kind: is there an error, in which sentence, and what should it say?"""

from collections.abc import Hashable, Mapping

from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.parsing.corrections import read_finding
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.rouge import distinct_words_f1
from medgauge.utils.types import Chat, Outcome, Record, Replies, status_of
from medgauge.utils.types.samples import Sample

SOUND = "CORRECT"
PROMPT = f"""Below is a clinical text, with a number before each sentence. It holds either no \
medical error or exactly one, such as a wrong diagnosis, organism, treatment or next step.

{{question}}

If there is no error, reply with only the word {SOUND}. Otherwise reply with one line: the number \
of the faulty sentence, a colon, and that sentence corrected."""
SCORES: dict[str, Metric] = {
    name: Mean(name, description=description)
    for name, description in {
        "flag_accuracy": "The share of texts rightly called sound or faulty.",
        "sentence_accuracy": "The share of texts whose faulty sentence, or its absence, is found.",
        "rouge_1": "The mean F1 of distinct words, where both the model and the gold correct.",
        "composite": "A correction's ROUGE-1, with 1 where both say sound and 0 where one does.",
    }.items()
}


class ErrorCorrection(Written):
    """A sample's `gold` has the `sentence` and its `correction`, which are -1 and None if sound."""

    templates = {"error_correction": PROMPT}
    brief_rows = True

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply, wanted = replies[-1], sample.gold["correction"]
        found = read_finding(written(reply), sample.question)
        if found is None:
            nothing = {name: 0.0 for name in SCORES if name != "rouge_1"}
            return Outcome(status_of(reply, answered=False), None, False, nothing)
        is_right = found.has_error == (wanted is not None)
        scores = {
            "flag_accuracy": float(is_right),
            "sentence_accuracy": float(found.sentence == sample.gold["sentence"]),
            "composite": float(is_right and not found.has_error),
        }
        if wanted and found.correction:
            scores["rouge_1"] = scores["composite"] = distinct_words_f1(found.correction, wanted)
        where = "?" if found.sentence is None else found.sentence
        said = f"{where}: {found.correction or ''}".strip() if found.has_error else SOUND
        return Outcome("ok", said, is_right, scores, cut_short(reply, answered=found.has_error))

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES

    def stress_answer(self, record: Record) -> Hashable:
        """The sentence, however its correction is worded."""
        return record["prediction"] and record["prediction"].partition(":")[0]
