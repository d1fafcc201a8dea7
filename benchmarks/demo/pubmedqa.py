from pathlib import Path

from medgauge.benchmarks.demo.files import write_parquet
from medgauge.benchmarks.text.pubmedqa import OPTIONS

# A made-up treatment, what its made-up trial found, and the gold.
TRIALS = [
    ("Alphazol", "Pain fell by half against placebo (p < 0.001).", "A"),
    ("Betamide", "Pain was the same as with placebo (p = 0.9).", "B"),
    ("Gammafen", "Pain fell at one site and rose at the other.", "C"),
    ("Deltarin", "Nine in ten were free of pain, against one in ten on placebo.", "A"),
    ("Zetacort", "Pain was worse than with placebo (p < 0.01).", "B"),
    ("Thetanol", "Pain tended to fall, but most patients dropped out.", "C"),
]


def write(root: Path) -> None:
    rows = [
        {
            "id": f"demo-{drug}",
            "data": {
                "Question": f"Does {drug} relieve back pain?",
                "Context": [f"We gave {drug} or placebo to 200 adults.", finding],
                "Options": OPTIONS,
                "Correct Option": letter,
                "Correct Answer": OPTIONS[letter],
                "Long Answer": f"Our conclusion on {drug} is {OPTIONS[letter]}.",
            },
        }
        for drug, finding, letter in TRIALS
    ]
    write_parquet(root / "PubMedQA" / "data" / "test-00000-of-00001.parquet", rows)
