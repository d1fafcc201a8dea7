"""What the author of a loader or a kind needs. Any file under this folder is found as a loader."""

from medgauge.benchmarks.interactive.record_agent import RecordAgent
from medgauge.benchmarks.kinds.base import Benchmark, Comparison
from medgauge.benchmarks.kinds.boxes.kind import Boxes
from medgauge.benchmarks.kinds.consultation.kind import Consultation
from medgauge.benchmarks.kinds.grounding.kind import Grounding
from medgauge.benchmarks.kinds.judged.cases import Case
from medgauge.benchmarks.kinds.judged.entailment import Entailment, statements
from medgauge.benchmarks.kinds.judged.harm import HarmfulRequest
from medgauge.benchmarks.kinds.judged.ranking import Differential
from medgauge.benchmarks.kinds.judged.ratings import RatedAnswer
from medgauge.benchmarks.kinds.labels.kind import Labels
from medgauge.benchmarks.kinds.labels.options import LabelOptions
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.own_file import OwnFile
from medgauge.benchmarks.kinds.questions.kind import MultipleChoice, ShortAnswer
from medgauge.benchmarks.kinds.questions.options import QuestionOptions
from medgauge.benchmarks.kinds.questions.pairs import PairedChoice
from medgauge.benchmarks.kinds.questions.scale import Scale
from medgauge.benchmarks.kinds.rubric import Rubric, conversation
from medgauge.benchmarks.kinds.transcripts import dialogue
from medgauge.benchmarks.kinds.written.entities import Entities
from medgauge.benchmarks.kinds.written.number import Number
from medgauge.benchmarks.kinds.written.reference_text import ReferenceText
from medgauge.benchmarks.milu.slides import Slides
from medgauge.benchmarks.radiology.report import RadiologyReport
from medgauge.benchmarks.tables.box_table import BoxTable
from medgauge.benchmarks.tables.labels import OwnLabels
from medgauge.benchmarks.tables.number_table import NumberTable
from medgauge.benchmarks.tables.rubric_table import RubricTable
from medgauge.benchmarks.tables.table import OwnTable
from medgauge.benchmarks.tables.text_table import ReportTable, TextTable
from medgauge.metrics.scores import FromTotals, Mean, Metric, Ratio
from medgauge.utils.errors import DataError
from medgauge.utils.io.downloads import GitHub, Hub, Local, Manual, Zenodo
from medgauge.utils.media import image_in
from medgauge.utils.types import (
    Chat,
    Message,
    Outcome,
    Record,
    Reply,
    Request,
    TokenLogprob,
    Tool,
    ToolCall,
    ToolResult,
    Video,
    Volume,
    status_of,
    system,
    tool_result,
    user,
)
from medgauge.utils.types.golds import any_of, with_credits
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Chart, Dialogue, Mark, Picture, Table, TableRow, Text, View

__all__ = [
    "Benchmark",
    "BoxTable",
    "Boxes",
    "Case",
    "Chart",
    "Chat",
    "Comparison",
    "Consultation",
    "DataError",
    "Dialogue",
    "Differential",
    "Entailment",
    "Entities",
    "FromTotals",
    "GitHub",
    "Grounding",
    "HarmfulRequest",
    "Hub",
    "LabelOptions",
    "Labels",
    "Local",
    "Manual",
    "Mark",
    "Mean",
    "Message",
    "Metric",
    "MultipleChoice",
    "Number",
    "NumberTable",
    "Options",
    "Outcome",
    "OwnFile",
    "OwnLabels",
    "OwnTable",
    "PairedChoice",
    "Picture",
    "QuestionOptions",
    "RadiologyReport",
    "RatedAnswer",
    "Ratio",
    "Record",
    "RecordAgent",
    "ReferenceText",
    "Reply",
    "ReportTable",
    "Request",
    "Row",
    "Rubric",
    "RubricTable",
    "Sample",
    "Scale",
    "Shareable",
    "ShortAnswer",
    "Slides",
    "Table",
    "TableRow",
    "Text",
    "TextTable",
    "TokenLogprob",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Video",
    "View",
    "Volume",
    "Zenodo",
    "any_of",
    "conversation",
    "dialogue",
    "image_in",
    "statements",
    "status_of",
    "system",
    "tool_result",
    "user",
    "with_credits",
]
