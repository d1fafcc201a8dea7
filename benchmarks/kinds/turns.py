"""What the kinds share whose model acts over several turns."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.metrics.parsing.reply import addressed
from medgauge.metrics.parsing.turns import own_turn
from medgauge.metrics.scores import Mean, Metric
from medgauge.utils.types import JsonValue, Reply
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.values import Count

TURN_SCORES: dict[str, Metric] = {
    "mean_turns": Mean(
        "mean_turns",
        bounds=(0, float("inf")),
        higher_is_better=False,
        description="The mean number of turns that the model took.",
    ),
    "hit_limit": Mean(
        "hit_limit",
        higher_is_better=False,
        description="The share of items in which the model had not finished at the turn limit.",
    ),
}


class TurnOptions(Options):
    max_turns: Count | None = None
    """The most turns that the model gets in a consultation or an agent's task. Default: the
    benchmark's own."""


class TakesTurns(Benchmark):
    options: TurnOptions
    max_turns: int
    """The benchmark's own limit, which --max_turns replaces."""

    @property
    def turn_limit(self) -> int:
        return self.options.max_turns or self.max_turns

    @property
    def turn_ends(self) -> tuple[str, ...]:
        """A base model would go on to write the other side's turns too."""
        return ("\n\n",) if self.options.plain_text else ()

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        return {**super().comparison_settings(), "max_turns": self.turn_limit}

    def methods_phrases(self) -> Sequence[str]:
        others = [p for p in super().methods_phrases() if not p.startswith("max_turns ")]
        limit = Shareable(f"a limit of {self.turn_limit} on the model's turns")
        return [limit, *others] if self.turn_limit else others


def spoken(reply: Reply) -> str:
    """What the other side hears. A role's thinking can hold all that it must not tell."""
    if reply.finish == "rejected":
        return ""
    text, ended = own_turn(reply.text)
    return addressed(text, reply.finish == "length" and not ended).strip()
