"""wanted.py EXTRAS prints the requirements of medgauge with these extras, joined by commas.

Among them, `light` stands for leaving out what only local models and report scores need, and
`reports` for keeping the latter.
"""

import sys
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
LATER = {"local": "# For local models.", "reports": "# For report scores."}


def wanted(extras: str) -> list[str]:
    names = extras.split(",")
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (CHECKOUT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    left_out = tuple(mark for name, mark in LATER.items() if "light" in names and name not in names)
    kept = (line for line in lines if not line.endswith(left_out))
    optional = (need for name in names for need in project["optional-dependencies"].get(name, []))
    return [*filter(None, (line.partition("#")[0].strip() for line in kept)), *optional]


if __name__ == "__main__":
    print("\n".join(wanted(sys.argv[1])))
