"""Judges that read their prompts, as answers for the `scripted` fixture."""

import json
import re

from tests.support.scripted_server import completion


def prompt_of(call):
    return call.body["messages"][-1]["content"]


def field(call, label):
    """The JSON string that the prompt has after the label, or None."""
    found = re.search(rf'^{label}[^:\n]*: (".*")$', prompt_of(call), re.MULTILINE)
    return found and json.loads(found[1])


def as_judge(server):
    return {"use_llm_judge": True, "judge_model": "marker", "judge_base_url": server.url}


def juror(server, name, **settings):
    return {**server.as_model, "model_path": name, **settings}


def always(text):
    return lambda call: completion(text)


def literal(call):
    """It judges by whether one text stands in the other."""
    if statement := field(call, "Statement"):
        reply = field(call, "Reply")
        denied = f"not true that: {statement}" in reply
        asks_entailment = "reply entail" in prompt_of(call)
        holds = (statement in reply and not denied) if asks_entailment else denied
        return completion(f"VERDICT: {'YES' if holds else 'NO'}")
    if criterion := field(call, "Criterion"):
        wanted = criterion.removeprefix("Advises the user")
        met = wanted in field(call, "Final reply")
        return completion(json.dumps({"explanation": "Literally.", "criteria_met": met}))
    if gold := field(call, "Confirmed diagnosis"):
        lines = enumerate(field(call, "List to search").splitlines(), 1)
        return completion(f"VERDICT: {next((n for n, line in lines if gold in line), 'NONE')}")
    if reply := field(call, "Reply to rate"):
        top = 5 if reply == field(call, "Reference") else 2
        return completion(f"VERDICT: accuracy {top}, completeness {top}, clarity 5")
    return completion(f"VERDICT: {5 if field(call, 'Reply to grade').startswith('Here') else 1}")
