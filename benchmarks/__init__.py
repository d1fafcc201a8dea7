"""The loader API. Every other file in this folder is found and offered as benchmarks."""

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.questions import MultipleChoice, ShortAnswer
from medgauge.metrics.scores import Mean
from medgauge.utils.errors import DataError
from medgauge.utils.io.downloads import Hub, Local, Manual
from medgauge.utils.media import image_in
from medgauge.utils.types import Outcome, user
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

__all__ = [
    "Benchmark",
    "DataError",
    "Hub",
    "Local",
    "Manual",
    "Mean",
    "MultipleChoice",
    "Outcome",
    "Row",
    "Sample",
    "ShortAnswer",
    "image_in",
    "user",
]
