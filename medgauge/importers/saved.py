"""What every importer needs: saved replies through the one loop, and into a result."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from medgauge.calls.conversation import Conversation, Exchange
from medgauge.calls.store import CallStore
from medgauge.config.settings import Settings
from medgauge.models.base import Model
from medgauge.planning.loading import Dataset
from medgauge.planning.participants import Participant
from medgauge.planning.plan import Plan
from medgauge.results.layout import CALLS
from medgauge.results.rows import Rows
from medgauge.results.types import Result
from medgauge.running import loop
from medgauge.running.callers import make_callers
from medgauge.running.scoring import make_result
from medgauge.utils.blocking import run_to_end
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Check, Message, Replies, Reply, Request
from medgauge.utils.types.records import JUDGE, MODEL


@dataclass(frozen=True)
class SavedRun:
    """One model's replies to one benchmark."""

    model: str
    dataset: Dataset
    replies: Mapping[str, Replies]
    """By sample id, in the order of the benchmark's calls."""
    origin: Path
    folder: str = ""
    """Its run folder under --output_path, where one import holds several models."""
    grades: Mapping[str, Replies] = field(default_factory=dict)
    """The replies of the other program's judge, for a benchmark that has no score without one."""
    warnings: Sequence[str] = ()
    review: Callable[[Result], Result] | None = None
    """Sets the result beside the other program's own."""


def score_afresh(run: SavedRun, output: Path) -> Result:
    settings = Settings(
        eval_datasets=(run.dataset.benchmark.name,),
        model_path=run.model,
        output_path=str(output),
        use_llm_judge=bool(run.grades),
    )
    saved = {MODEL: (run.model, run.replies), JUDGE: ("of the imported run", run.grades)}
    participants = {r: Participant(_SavedModel(*of), settings) for r, of in saved.items() if of[1]}
    plan = Plan(settings, [run.dataset], participants, output)
    converse = partial(_SavedConversation, saved={role: of[1] for role, of in saved.items()})
    job = replace(loop.Job.of(plan, run.dataset), converse=converse)
    callers = make_callers(participants, CallStore(output / CALLS))
    started = time.monotonic()
    rows = Rows(run_to_end(loop.run(job, callers, lambda attempt: None)).each_whole())
    result = make_result(plan, run.dataset, rows, time.monotonic() - started)
    # Our prompts and sampling settings did not make these replies, so they are not recorded.
    result.run.update({"prompts": {}, "sampling": {}, "settings": {}})
    result.run["kind"]["templates"] = []
    result.run["imported_from"] = str(run.origin)
    result.metrics["warnings"] += run.warnings
    return run.review(result) if run.review else result


class _SavedModel(Model):
    def __init__(self, name: str, replies: Mapping[str, Replies]) -> None:
        texts = {key: [reply.text for reply in said] for key, said in replies.items()}
        self.identity = {"engine": "imported", "model": name, "replies": digest(texts)}

    async def generate(self, request: Request) -> Reply:
        raise AssertionError("an import makes no model call")


@dataclass(kw_only=True)
class _SavedConversation(Conversation):
    """It passes the call store by, whose keys need the images and would name our prompts."""

    saved: Mapping[str, Mapping[str, Replies]]
    """By role, and then by item."""

    async def send(
        self,
        role: str,
        request: Request,
        check: Check | None,
        *,
        fresh: bool,
        formerly: Sequence[Message] = (),
    ) -> Reply:
        reply = self.saved[role][self.sample_id][len(self.replies(role))]
        self.exchanges.append(Exchange(role, None, reply))
        return reply
