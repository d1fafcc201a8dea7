"""wanted.py EXTRAS prints the requirements of medgauge with these extras, joined by commas.

Among them, `light` stands for leaving out what only local models need.
"""

import sys
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
ONLY_LOCAL = "# For local models."


def wanted(extras: str) -> list[str]:
    names = extras.split(",")
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (CHECKOUT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    kept = (line for line in lines if not ("light" in names and line.endswith(ONLY_LOCAL)))
    optional = (need for name in names for need in project["optional-dependencies"].get(name, []))
    return [*filter(None, (line.partition("#")[0].strip() for line in kept)), *optional]


if __name__ == "__main__":
    print("\n".join(wanted(sys.argv[1])))
