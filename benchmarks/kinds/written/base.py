"""What the kinds share that send one prompt and read one written reply."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.questions.history import chat_of
from medgauge.benchmarks.kinds.questions.prompts import reply_ends
from medgauge.metrics.parsing.reply import addressed
from medgauge.metrics.parsing.turns import own_turn
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Message, Record, Replies, Reply
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

THINK_FIRST = "Before you answer, think it through between <think> and </think>."


class Written(Benchmark):
    """A sample's `answer` is what a perfect model would reply."""

    templates: Mapping[str, str]
    """By name, each with {question}. The first is the one that `asked` fills in."""
    reasoning_request = THINK_FIRST

    def default_prompts(self) -> dict[str, str]:
        request = f"\n{self.reasoning_request}" if self.options.reasoning else ""
        opening, cue = ("Question: ", "\nAnswer:") if self.options.plain_text else ("", "")
        return {name: f"{opening}{text}{request}{cue}" for name, text in self.templates.items()}

    def checked(self, sample: Sample) -> Sample:
        if not sample.question and not sample.images:
            raise DataError("the question is blank")
        if not sample.answer:
            raise DataError("the gold answer is blank")
        return sample

    def asked(self, sample: Sample) -> str:
        return self.prompt(next(iter(self.templates)), question=sample.question)

    def worked_example(self, sample: Sample) -> Sequence[Message]:
        return [*chat_of(self, sample, self.asked(sample).strip()), Reply(sample.answer).message]

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        # A base model would go on to a question of its own. An empty line may be part of a reply.
        stop = reply_ends(sample.language, reasoning=True) if self.options.plain_text else ()
        return [await model.ask(*chat_of(self, sample, self.asked(sample).strip()), stop=stop)]

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        warn_of_cut_replies(summary, records, "replies")
        return summary


def written(reply: Reply) -> str:
    """The reply without its thinking, and without what follows the end of its turn."""
    if reply.finish == "rejected":
        return ""
    turn, is_closed = own_turn(reply.text)
    return addressed(turn, reply.finish == "length" and not is_closed).strip()


def cut_short(reply: Reply, *, answered: bool) -> dict[str, object]:
    """The details of a row whose reply is scored as far as it got."""
    return {"cut_short": True} if answered and reply.finish == "length" else {}


def warn_of_cut_replies(summary: Summary, records: Sequence[Record], called: str) -> int:
    """Returns their number."""
    if cut := sum("cut_short" in record for record in records):
        warning = (
            f"{cut} of {len(records)} {called} were cut at the token limit, and are scored as "
            "far as they got. Raise --max_new_tokens, unless they repeat themselves."
        )
        summary["warnings"].append(Shareable(warning))
    return cut
