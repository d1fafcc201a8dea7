"""The ways in which labels can be asked for."""

from pydantic import Field

from medgauge.benchmarks.kinds.options import Options
from medgauge.utils.errors import SettingsError
from medgauge.utils.types.values import Names, Scoring

USUAL_THRESHOLD = 0.5


class LabelOptions(Options):
    scoring: Scoring = "generate"
    labels: Names = Field(default=(), title="A,B,...")
    """The findings to score. In your own table, these are the columns that hold a 0 or 1 for each.
    Default: all of a benchmark's, or with --kind labels every such column."""
    labels_at_once: bool = False
    """Ask for all of an item's findings in one call. Default: a yes/no question for each."""
    threshold: float = USUAL_THRESHOLD
    """The score above which a finding counts as called."""

    @property
    def writes(self) -> bool:
        return self.scoring == "generate"

    def check(self, *, has_judge: bool) -> None:
        for flag in ("reasoning", "labels_at_once"):
            if getattr(self, flag) and not self.writes:
                raise SettingsError(
                    f"With --scoring {self.scoring} the model writes nothing. Leave out --{flag}."
                )
