"""Made-up cases in the formats of the three consultations. A word in capitals is one role's."""

import csv
import json

OPTIONS = {"A": "Gout", "B": "Zorbitis", "C": "Lupus", "D": "Scurvy"}


def write_cases(root, count=1):
    """A folder for --datasets_path."""
    clinic = {
        "Objective_for_Doctor": "Assess the patient's OBJECTIVE.",
        "Patient_Actor": {"History": "A toe that hurts.", "Social_History": "STORY"},
        "Physical_Examination_Findings": {"Foot": {"Skin": "FINDING"}},
        "Test_Results": {"Urate": "RESULT"},
        "Correct_Diagnosis": "Zorbitis",
    }
    cases = [
        {"OSCE_Examination": clinic | {"Test_Results": {"Urate": f"RESULT {n}"}}}
        for n in range(count)
    ]
    _write_lines(root / "AgentClinic/agentclinic_medqa.jsonl", cases)
    exam = {
        "question": "What is the QUESTION?",
        "context": ["A man has an OPENING.", "He has a STORY.", "There is a FINDING."],
        "options": OPTIONS,
        "answer": "Zorbitis",
        "answer_idx": "B",
        "facts": ["1. FACT"],
    }
    _write_lines(root / "MediQ/data/all_dev_good.jsonl", [exam | {"id": n} for n in range(count)])
    (table := root / "CRAFT-MD/data/usmle_and_derm_dataset.csv").parent.mkdir(parents=True)
    with table.open("w", newline="") as file:
        rows = csv.writer(file)
        choices = [f"choice_{n}" for n in range(1, 5)]
        rows.writerow(["", "case_vignette", *choices, "answer", "category", "dataset", "case_id"])
        vignette = 'A man has a STORY. There is a FINDING. Which is the QUESTION?"'
        for n in range(count):
            rows.writerow([n, vignette, *OPTIONS.values(), "zorbitis ", "SKIN", "own", f"case_{n}"])
    return root


def _write_lines(file, rows):
    file.parent.mkdir(parents=True)
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
