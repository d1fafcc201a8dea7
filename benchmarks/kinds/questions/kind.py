"""One question, one reply: multiple choice, yes/no and short answers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions import confidence, forms, likelihood
from medgauge.benchmarks.kinds.questions.charts import confidence_charts
from medgauge.benchmarks.kinds.questions.confusion import confusion_tables
from medgauge.benchmarks.kinds.questions.forms import LETTERED, row_scores, with_each_gold
from medgauge.benchmarks.kinds.questions.free_text import (
    FREE_TEXT,
    OPEN_SCORES,
    with_rule_counts,
)
from medgauge.benchmarks.kinds.questions.options import QuestionOptions
from medgauge.benchmarks.kinds.questions.prompts import (
    FORMS,
    JUDGE,
    JUDGE_READER,
    USUAL_LANGUAGES,
    further_requests,
    listed,
    question_prompts,
    reply_ends,
    template_name,
    with_request,
    wordings,
)
from medgauge.metrics import answers
from medgauge.metrics.parsing import certainty
from medgauge.metrics.parsing.verdicts import quoted, read_stated, read_verdict
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.open_answers.match import UNDECIDED, match_answer
from medgauge.metrics.scoring.tallies import closed_and_open, same_text
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.calibration import CALIBRATION
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.metrics.stats.votes import MAJORITY, has_repeated_verdicts
from medgauge.utils.errors import CallFailed, DataError, SettingsError
from medgauge.utils.types import (
    Chat,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    scored,
    status_of,
    system,
    user,
)
from medgauge.utils.types.golds import accepted, credits_of
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Table, Text, View

ACCURACY: dict[str, Metric] = {"accuracy": Accuracy()}
SHORT_ANSWER_SCORES: dict[str, Metric] = {
    **ACCURACY,
    "closed_accuracy": Mean("closed_accuracy", description="Accuracy on the closed questions."),
    **OPEN_SCORES,
}
ACCURACY_NORM = Mean(
    "accuracy_norm",
    description="Accuracy when each option's log-likelihood is divided by its characters.",
)


class Questions(Benchmark):
    """Each sample has a form, which decides how it is asked and read.

    choice: one letter. multi: a set of letters, with no partial credit. yesno: yes or no.
    closed and open: text, right if it equals the gold. Any other is for the judge, or without one
    for the rules of `match_answer`.
    """

    version = 2
    options: QuestionOptions
    brief_rows = True
    judged_forms: Sequence[str] = FREE_TEXT
    """The forms on which the judge reviews an answer that `matches` refuses."""
    fewest_options = 2
    languages: Sequence[str] = USUAL_LANGUAGES
    """Those in which its samples may be asked. Each adds its templates to the run's record."""
    exact_only = False
    """Whether free text that `matches` refuses is kept from the rules of `match_answer`."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.model_needs = [*self.model_needs, *self.options.needs]
        if self._by_text:
            self.optional_fields = [*self.optional_fields, "options"]

    @property
    def _by_text(self) -> bool:
        return self.options.scoring == "loglikelihood_text"

    def reads_whole_rows(self) -> bool:
        return self.options.confidence == "votes" or super().reads_whole_rows()

    def default_prompts(self) -> dict[str, str]:
        options = self.options
        asked = question_prompts(
            reasoning=options.reasoning,
            plain_text=options.plain_text,
            option_texts=self._by_text,
            languages=self.languages,
        )
        judging = {"judge": JUDGE, "judge_reader": JUDGE_READER}
        return {**asked, "header": "", **further_requests(self.languages), **judging}

    def checked(self, sample: Sample) -> Sample:
        if not sample.question:
            raise DataError("the question is blank")
        sample.answer = accepted(sample.answer, sample.gold)[0]
        if not sample.answer:
            raise DataError("the gold answer is blank")
        if sample.language not in wordings():
            raise DataError(f"the language {sample.language!r} is none of {', '.join(wordings())}")
        if sample.language not in self.languages:
            raise DataError(f"add {sample.language!r} to the loader's `languages`")
        form = sample.form or self.form_of(sample)
        if form == "closed" and answers.yes_or_no(sample.answer, sample.question):
            form = "yesno"
        if form not in FORMS:
            raise DataError(f"the question type {form!r} is none of {', '.join(FORMS)}")
        shaped = partial(forms.gold_of, sample, form=form, fewest_options=self.fewest_options)
        forms.reshape_credits(sample, shaped)
        sample.settle(form, shaped(sample.answer))
        return sample

    def form_of(self, sample: Sample) -> str:
        if sample.options:
            return "choice"
        return "yesno" if answers.yes_or_no(sample.answer, sample.question) else "open"

    def check_items(self, samples: Sequence[Sample]) -> None:
        options = self.options
        flag = "--confidence logprobs" if options.writes else f"--scoring {options.scoring}"
        unranked = (sample for sample in samples if sample.form not in likelihood.RANKED_FORMS)
        if options.needs and (sample := next(unranked, None)):
            what = "several letters" if sample.form == "multi" else "free text"
            raise SettingsError(
                f"{flag} needs questions with one right option, or with yes or no. Item "
                f"{sample.id} of {self.name} asks for {what}. Leave the flag out."
            )
        changes_the_request = options.needs or options.abstain or options.confidence == "stated"
        if changes_the_request and type(self).solve is not Questions.solve:
            raise SettingsError(
                f"{self.name} has a solve() of its own, which --scoring, --confidence and "
                "--abstain cannot change. Leave them out."
            )

    def prompt_fields(self, sample: Sample) -> dict[str, str]:
        """A loader may add to these, and name what it adds in `optional_fields`."""
        question, options = sample.question, sample.options
        if self.options.keep_spaces:
            written = {text.strip(): text for text in sample.untrimmed}
            question = written.get(question, question)
            options = {letter: written.get(text, text) for letter, text in options.items()}
        return {"question": question, "options": listed(options)}

    def _asked(self, sample: Sample) -> str:
        template = template_name(sample.form, sample.language)
        return self.prompt(template, **self.prompt_fields(sample))

    def opening(self, sample: Sample) -> Sequence[Message]:
        if not self.prompts.get("header"):
            return ()
        return [system(self.prompt("header", **self.prompt_fields(sample)))]

    def worked_example(self, sample: Sample) -> Sequence[Message]:
        answer = (
            sample.options.get(sample.answer, sample.answer) if self._by_text else sample.answer
        )
        if self.options.reasoning:
            answer = f"{sample.data.get('rationale', '')}\n\\boxed{{{answer}}}".lstrip()
        return [*self.messages(sample, self._asked(sample)), Reply(answer).message]

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        options, text = self.options, self._asked(sample)
        if not options.writes:
            allowed = likelihood.allowed_answers(sample, as_text=self._by_text)
            turns, continuations = self.messages(sample, text), list(allowed.values())
            values = await model.loglikelihoods(*turns, continuations=continuations)
            return [likelihood.likeliest(allowed, values)]
        for request in ["abstain"] * options.abstain + ["confidence"] * self._states_confidence:
            text = with_request(text, self.prompt(template_name(request, sample.language)))
        goes_on = options.reasoning or self._states_confidence
        reply = await model.ask(
            *self.messages(sample, text),
            choices=sample.options,
            top_logprobs=confidence.TOP_LOGPROBS if options.confidence == "logprobs" else 0,
            stop=reply_ends(sample.language, reasoning=goes_on) if options.plain_text else (),
        )
        return [reply]

    @property
    def _states_confidence(self) -> bool:
        return self.options.confidence == "stated"

    def messages(self, sample: Sample, prompt: str) -> Sequence[Message]:
        """The chat that asks the question."""
        return [self.turn(prompt, sample.images)]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        outcome = await self._outcome(sample, replies[-1], judge)
        if outcome.scores and (further := self.further_scores(sample, outcome)):
            return replace(outcome, scores={**outcome.scores, **further})
        return outcome

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        """A row's values for a loader's own metrics, however the question was asked."""
        return {}

    def read_answer(self, sample: Sample, reply: Reply) -> answers.Reading:
        return forms.read_reply(sample, reply)

    def abstains(self, sample: Sample, reply: Reply) -> bool:
        return self.options.abstain and forms.abstains(sample, reply, self.read_answer)

    async def _outcome(self, sample: Sample, reply: Reply, judge: Chat | None) -> Outcome:
        options, certain = self.options, None
        if not options.writes:
            outcome = likelihood.ranked(sample, reply, as_text=self._by_text)
            return confidence.with_confidence(outcome, outcome.details.get("confidence"))
        if self._states_confidence:
            text, certain = certainty.without_confidence(reply.text, reply.finish == "length")
            reply = replace(reply, text=text)
        if self.abstains(sample, reply):
            scores = row_scores(sample, None, False) | {"coverage": 0.0}
            return Outcome("abstained", None, False, scores, {"form": sample.form})
        outcome = await self._marked(sample, reply, judge)
        if options.abstain and outcome.scores:
            outcome = replace(outcome, scores={**outcome.scores, "coverage": 1.0})
        if options.confidence == "logprobs" and outcome.prediction:
            certain = confidence.from_logprobs(
                reply,
                outcome.prediction,
                likelihood.allowed_answers(sample, as_text=False),
                lambda text: self.read_answer(sample, Reply(text)).value,
            )
        return confidence.with_confidence(outcome, certain)

    async def _marked(self, sample: Sample, reply: Reply, judge: Chat | None) -> Outcome:
        reading = self.read_answer(sample, reply)
        prediction = reading.value
        status = status_of(reply, answered=prediction is not None)
        details: dict[str, str | None] = {"form": sample.form, "rule": reading.rule}
        golds, said = with_each_gold(sample), prediction or ""
        correct = status == "ok" and any(self.matches(gold, said) for gold in golds)
        try:
            if judge and self.is_judged(sample) and status == "ok" and not correct:
                for gold in golds:
                    if not correct:
                        correct, details["judge"] = await self.judged(gold, said, judge)
            elif status == "ok" and not correct and self._rules_decide(sample):
                found = [match_answer(said, gold.answer, sample.question) for gold in golds]
                correct, details["match"] = max(found, key=lambda m: (m.right, m == UNDECIDED))
            elif judge and status == "unparsed" and self._judge_reads(sample, reply):
                prediction, details["judge"] = await self._read_by_judge(sample, reply, judge)
                details["rule"] = "judge"
                status = status_of(reply, answered=prediction is not None)
                correct = prediction is not None and any(self.matches(g, prediction) for g in golds)
        except CallFailed as error:
            details |= {"judge": error.last_reply, "error": str(error)}
            return Outcome("judge_failed", prediction, details=details)
        return Outcome(
            status, prediction, correct, row_scores(sample, prediction, correct), details
        )

    def matches(self, sample: Sample, prediction: str) -> bool:
        """Whether the answer is right, so that no judge need see it."""
        if sample.form in FREE_TEXT:
            return same_text(prediction, sample.answer)
        return prediction == sample.answer

    def _rules_decide(self, sample: Sample) -> bool:
        """A loader's own `matches` may be strict on purpose, so nothing is added to it."""
        strict = self.exact_only or type(self).matches is not Questions.matches
        return sample.form in FREE_TEXT and not strict

    def is_judged(self, sample: Sample) -> bool:
        return sample.form in self.judged_forms

    async def judged(self, sample: Sample, prediction: str, judge: Chat) -> tuple[bool, str]:
        """The judge's verdict, and its whole reply."""
        text = self.prompt(
            "judge",
            question=quoted(sample.question),
            reference=quoted(sample.answer),
            answer=quoted(prediction),
        )
        verdict = await judge.ask(user(text), check=lambda r: read_verdict(r.text) is not None)
        return bool(read_verdict(verdict.text)), verdict.text

    def _judge_reads(self, sample: Sample, reply: Reply) -> bool:
        wanted = self.options.judge_unparsed and sample.form not in FREE_TEXT
        return wanted and bool(answers.visible(reply.text).strip())

    async def _read_by_judge(
        self, sample: Sample, reply: Reply, judge: Chat
    ) -> tuple[str | None, str]:
        options = forms.offered(sample)
        text = self.prompt(
            "judge_reader",
            question=quoted(sample.question),
            options=listed({letter: text for letter, (_, text) in options.items()}),
            reply=quoted(answers.visible(reply.text)),
        )

        def readable(said: Reply) -> bool:
            stated = read_stated(said.text)
            return stated is not None and (stated == "NONE" or set(stated) <= set(options))

        said = await judge.ask(user(text), check=readable)
        letters = read_stated(said.text) or "NONE"
        if letters == "NONE" or (len(letters) > 1 and sample.form != "multi"):
            return None, said.text
        return "".join(options[letter][0] for letter in sorted(set(letters))), said.text

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        reads = self.options.judge_unparsed and sample.form not in FREE_TEXT
        return 1, len(accepted(sample.answer, sample.gold)) if self.is_judged(sample) else int(
            reads
        )

    def reduce(self, records: Sequence[Record]) -> Summary:
        if self.options.confidence == "votes":
            confidence.give_vote_shares(scored(records))
        summary = super().reduce(records)
        if self._has_confidence:
            confidence.qualify_calibration(summary, records)
        if "baselines" not in summary:  # A loader may have its own `Mean("accuracy")`.
            summary["baselines"] = Accuracy().baselines(scored(records))
        return with_rule_counts(summary, records)

    @property
    def _has_confidence(self) -> bool:
        return bool(self.options.confidence) or not self.options.writes

    def further_metrics(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        return {
            **({"accuracy_norm": ACCURACY_NORM} if self._by_text else {}),
            **(MAJORITY if has_repeated_verdicts(records) else {}),
            **super().further_metrics(records),
            **(confidence.ABSTENTION if self.options.abstain else {}),
            **(CALIBRATION if self._has_confidence else {}),
        }

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        notes: list[str] = []
        if self.options.judge_unparsed:
            read = sum(record.get("rule") == "judge" for record in records)
            notes.append(Shareable(f"{read} replies that no rule could read went to {scorer}."))
        if any(record.get("form") in self.judged_forms for record in records):
            notes += super().judge_notes(records, scorer)
        return notes

    def report_tables(self, records: Sequence[Record]) -> Sequence[Table]:
        return [*confidence_charts(records), *confusion_tables(records)]

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        ranked = not self.options.writes and record["status"] == "ok"
        more: list[Table | Text] = [likelihood.likelihood_table(record)] if ranked else []
        if len(credits := credits_of(record.get("gold"))) > 1:
            shares = (f"{answer}: {share:.2g}" for answer, share in credits.items())
            more.append(Text("The credit for each answer", "\n".join(shares)))
        return View(more=more) if more else super().report_view(record, transcript)

    def methods_phrases(self) -> Sequence[str]:
        ours = tuple(f"{name} " for name in QuestionOptions.model_fields)
        others = [fact for fact in super().methods_phrases() if not fact.startswith(ours)]
        return [*others, *map(Shareable, self.options.phrases())]

    def rotate_options(self, sample: Sample) -> Sample | None:
        return forms.rotated(sample) if sample.form in LETTERED else None

    def stress_answer(self, record: Record) -> Hashable:
        """An option counts by its text, since its letter may have changed."""
        if record["prediction"] and record.get("form") in LETTERED:
            return frozenset(record["options"][letter] for letter in record["prediction"])
        return super().stress_answer(record)


class MultipleChoice(Questions):
    """Accuracy over lettered options. Give `form="multi"` where several may be right."""

    brief_rows = True

    def form_of(self, sample: Sample) -> str:
        return "choice"

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY


class ShortAnswer(Questions):
    """Closed and open questions, scored together and apart."""

    brief_rows = True

    def metrics(self) -> Mapping[str, Metric]:
        return SHORT_ANSWER_SCORES

    def reduce(self, records: Sequence[Record]) -> Summary:
        return extended(super().reduce(records), closed_and_open(records))
