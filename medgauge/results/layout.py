"""The names in an output path."""

CALLS = "calls"
TOTAL = "total_results.json"
EARLIER = "earlier"
AUDIT = "judge_audit"
MACRO_AVERAGE = "macro average"
REPORT = "report.html"
PAPER_FILES = ("table.md", "table.csv", "table.tex", "methods.md")
RESERVED_NAMES = (CALLS, TOTAL, AUDIT, MACRO_AVERAGE, *PAPER_FILES, REPORT, "", ".", "..")
LOCK = ".lock"

# In a benchmark's folder
ROWS = "results.json"
METRICS = "metrics.json"
RUN = "run.json"
TABLES = "report_tables.json"
