"""Graders of rubrics, as arguments for the `serve` fixture."""

import json

MET = json.dumps({"explanation": "It does.", "criteria_met": True})
NOT_MET = json.dumps({"explanation": "It does not.", "criteria_met": False})

FAIR_GRADER = {"replies": {"\nPoints: -": NOT_MET}, "reply": MET}
"""Finds every merit and no fault, as a grader would in an ideal reply."""
