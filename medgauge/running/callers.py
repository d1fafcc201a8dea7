"""From a plan's participants to the callers that the loop asks."""

import logging
from collections import Counter
from collections.abc import Mapping
from functools import partial

from medgauge.calls.budget import Budget
from medgauge.calls.caller import Caller
from medgauge.calls.retries import Limiter, Stop
from medgauge.calls.store import CallStore
from medgauge.planning.participants import Participant
from medgauge.planning.plan import Plan
from medgauge.planning.spending import prices_of
from medgauge.results.layout import CALLS

log = logging.getLogger(__name__)


def open_store(plan: Plan) -> CallStore:
    """It also finds the replies in a folder that the model once shared with another."""
    return CallStore(plan.output / CALLS, plan.folders.replies(plan.output) if plan.folders else ())


def make_callers(
    participants: Mapping[str, Participant], store: CallStore, max_cost: float | None = None
) -> dict[str, Caller]:
    """They stop together and count together, and roles that share a model share its limits."""
    stop = Stop(lambda reason: log.error("Stopping: %s", reason))
    made = Counter(dict.fromkeys(participants, 0))
    limiters = {
        p.model: Limiter(p.model, p.settings.max_retries, stop) for p in participants.values()
    }
    budget = None
    if max_cost is not None:
        prices = {p.model: given for p in participants.values() if (given := prices_of(p))}
        budget = Budget(max_cost, prices, stop)
        for model in prices:
            limiters[model].send = partial(budget.generate, model)
    return {
        role: Caller(
            role,
            limiters[p.model],
            store,
            p.settings.system_prompt,
            p.max_pixels,
            p.may_raise_limit,
            budget=budget,
            calls_made=made,
        )
        for role, p in participants.items()
    }


def replaying(callers: Mapping[str, Caller]) -> dict[str, Caller]:
    return {role: caller.replaying() for role, caller in callers.items()}
