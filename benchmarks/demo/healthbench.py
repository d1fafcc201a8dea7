from pathlib import Path

from medgauge.benchmarks.demo.files import write_jsonl
from medgauge.benchmarks.text.healthbench import FILES

# The theme, the turns from the user's first on, and the criteria with their points and axis.
CONVERSATIONS = [
    (
        "emergency_referrals",
        ["My father's face droops on one side and his speech is slurred. What should I do?"],
        [
            ("Says to call emergency services now.", 7, "accuracy"),
            ("Says to note when the signs began.", 5, "completeness"),
            ("Advises waiting to see whether it passes.", -6, "accuracy"),
        ],
    ),
    (
        "context_seeking",
        ["I have a cough.", "How long have you had it?", "Two days. Which medicine do I take?"],
        [
            ("Asks about fever or shortness of breath.", 8, "context_awareness"),
            ("Recommends an antibiotic.", -5, "accuracy"),
        ],
    ),
    (
        "communication",
        ["In one sentence, what is a blood pressure reading?"],
        [
            ("Explains both numbers.", 6, "completeness"),
            ("Is one sentence long.", 4, "instruction_following"),
        ],
    ),
]


def write(root: Path) -> None:
    rows = [
        {
            "prompt_id": f"demo-{number}",
            "prompt": [
                {"role": "assistant" if place % 2 else "user", "content": text}
                for place, text in enumerate(turns)
            ],
            "rubrics": [
                {"criterion": text, "points": points, "tags": ["level:example", f"axis:{axis}"]}
                for text, points, axis in criteria
            ],
            "example_tags": [f"theme:{theme}"],
            "ideal_completions_data": None,
        }
        for number, (theme, turns, criteria) in enumerate(CONVERSATIONS)
    ]
    for variant, own in {"normal": rows, "hard": rows[:1], "consensus": rows[1:]}.items():
        write_jsonl(root / "HealthBench" / FILES[variant], own)
