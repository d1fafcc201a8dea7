"""The names in an output path."""

CALLS = "calls"
TOTAL = "total_results.json"
EARLIER = "earlier"
AUDIT = "judge_audit"
REVIEW = "review"
MACRO_AVERAGE = "macro average"
REPORT = "report.html"
PICTURES = "report_pictures"
BIBLIOGRAPHY = "methods.bib"
PAPER_FILES = ("table.md", "table.csv", "table.tex", "methods.md", BIBLIOGRAPHY)
RESTRICTED = "restricted.json"
"""The benchmarks that have been restricted here."""
OWNER = ".model"
"""A hash of the model that {} in --output_path gave this folder to."""
LOCK = ".lock"
RESERVED_NAMES = (
    *(CALLS, TOTAL, AUDIT, MACRO_AVERAGE, *PAPER_FILES, REPORT, PICTURES, RESTRICTED, OWNER, LOCK),
    *("", ".", ".."),
)
COMPARISON = "comparison.json"
FLAT_ITEMS = "items.parquet"
PLOTS = "leaderboard_plots"
LEADERBOARD_FILES = ("leaderboard.md", "leaderboard.csv", "leaderboard.tex")
WITH_DATA = "restricted_"
"""Before the name of a comparison's file, it names the copy that leaves nothing out."""

# In a benchmark's folder
ROWS = "results.json"
METRICS = "metrics.json"
RUN = "run.json"
TABLES = "report_tables.json"
SUBGROUPS = "subgroups.csv"
ITEMS = "items.jsonl"
ITEM_IMAGES = "item_images"
