"""A default judge that has been retired stays the judge of a run whose verdicts are all saved."""

import logging
from contextlib import closing
from dataclasses import replace

from medgauge.calls.store import CallStore
from medgauge.planning.plan import Plan
from medgauge.running import loop
from medgauge.running.callers import make_callers, open_store, replaying
from medgauge.utils.blocking import run_to_end
from medgauge.utils.types.records import MODEL

log = logging.getLogger(__name__)


def with_former_judge(plan: Plan) -> Plan:
    """The plan itself, unless only the former judge spares it every call."""
    if not any(each.former for each in plan.participants.values()):
        return plan
    everyone = {role: each.former or each for role, each in plan.participants.items()}
    former = replace(plan, participants=everyone)
    with closing(open_store(plan)) as store:
        verdicts = run_to_end(_saved_verdicts(former, store))
        if verdicts is None or run_to_end(_saved_verdicts(plan, store)):
            return plan
    name = next(p.former.model.identity["model"] for p in plan.participants.values() if p.former)
    log.info("This run needs no new verdict, so its judge stays %s.", name)
    return former


async def _saved_verdicts(plan: Plan, store: CallStore) -> int | None:
    """How many the whole run finds, over all its shards. None if any reply is missing."""
    callers = replaying(make_callers(plan.participants, store))
    verdicts, missed = 0, False

    def watch(attempt: loop.Attempt) -> None:
        nonlocal verdicts, missed
        verdicts += sum(each.role != MODEL for each in attempt.conversation.exchanges)
        missed |= bool(attempt.conversation.missed)

    for dataset in plan.datasets:
        if len(plan.roles_in(dataset)) > 1:
            await loop.run(loop.Job.of(plan, dataset), callers, watch)
    return None if missed else verdicts
