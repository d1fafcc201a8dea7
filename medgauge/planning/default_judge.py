"""Who judges when the user names nobody. OpenAI retires its models, so that depends on the date."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from medgauge.utils.types import JsonValue

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judge:
    model: str
    extra_body: dict[str, JsonValue] = field(default_factory=dict)


FIRST = Judge("gpt-4.1-2025-04-14")
FIRST_ENDS = date(2027, 1, 14)
SUCCESSOR = Judge("gpt-6-luna", {"reasoning_effort": "none"})
"""It accepts a temperature only while its reasoning is off."""


def today() -> date:
    return datetime.now(UTC).date()


def announced() -> Judge:
    """Today's, with a warning, since scores by the two judges cannot be compared."""
    successor = f"{SUCCESSOR.model} with reasoning off"
    if today() < FIRST_ENDS:
        log.warning(
            "Warning: OpenAI ends the default judge %s on %s, and the default is then %s. "
            "Name a judge with --judge_model to keep your scores comparable.",
            *(FIRST.model, FIRST_ENDS, successor),
        )
        return FIRST
    log.warning(
        "Warning: OpenAI ended the judge %s on %s, so the default is now %s, and its scores are "
        "not comparable with earlier ones. Name a judge with --judge_model.",
        *(FIRST.model, FIRST_ENDS, successor),
    )
    return SUCCESSOR
