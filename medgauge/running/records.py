"""From what happened to an item, to its row."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import cast

from medgauge.benchmarks import Benchmark
from medgauge.calls.conversation import Conversation
from medgauge.calls.cost import tokens_of
from medgauge.utils.types import Outcome, Record
from medgauge.utils.types.records import JUDGE, MODEL, Call, is_one_turn
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import View


def make_record(
    benchmark: Benchmark,
    sample: Sample,
    conversation: Conversation,
    outcome: Outcome,
    view_of: Callable[[Record, Sequence[Call]], View | None],
) -> Record:
    requests, replies = conversation.requests(MODEL), conversation.replies(MODEL)
    last = replies[-1] if replies else None
    transcript = conversation.transcript()
    others = (role for role in conversation.sampling if role != MODEL)
    spent = {role: tokens_of(said) for role in others if (said := conversation.replies(role))}
    always: Record = {
        "id": sample.id,
        "repeat": conversation.repeat,
        "group": sample.group,
        "tags": sample.tags,
        "status": outcome.status,
        "answer": sample.answer,
        "prediction": outcome.prediction,
        "correct": outcome.correct,
        "scores": dict(outcome.scores),
        "response": last.text if last else None,
        "finish": last.finish if last else None,
        "prompt": requests[-1].text if requests else None,
        "content_hash": sample.content_hash()[:16],
        "tokens": tokens_of(replies),
    }
    if sample.gold is not None:
        always["gold"] = sample.gold
    optional = {
        "options": sample.options,
        "images": [image.name for image in sample.images],
        "images_cut": benchmark.images_cut(sample),
        "reasoning": last.reasoning if last else "",
        "notes": list(dict.fromkeys(note for reply in replies for note in reply.notes)),
        "judge_tokens": spent.pop(JUDGE, None),
        "role_tokens": spent,
        "transcript": None if is_one_turn(transcript) else transcript,
    }
    present = {key: value for key, value in optional.items() if value}
    record = cast(Record, {**always, **present, **outcome.details})
    if view := view_of(record, transcript):
        record["report_view"] = asdict(view)
    return record
