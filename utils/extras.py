"""Optional packages."""

import importlib.util
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, TypeGuard

from medgauge.utils.errors import MissingPackage

LOCAL, REPORTS = "local", "reports"
"""Parts of a full install that eval.sh leaves out until a run needs them."""
EVAL_SH, NEEDS = "MEDGAUGE_EVAL_SH", "MEDGAUGE_NEEDS"


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse, with the exact install command, unless `module` is there. Imports nothing."""
    if importlib.util.find_spec(module) is not None:
        return
    root = Path(__file__).resolve().parents[1]
    checkout = root if (root / "pyproject.toml").exists() else "<your medgauge checkout>"
    what = str(checkout) if extra == LOCAL else f"{checkout}[{extra}]"
    command = shlex.join([sys.executable, "-m", "pip", "install", "-e", what])
    raise MissingPackage(f"{purpose} needs the package {module}. Install it with: {command}", extra)


def require_local(purpose: str) -> None:
    for module in ("torch", "transformers"):
        require_extra(module, LOCAL, purpose)


def can_be_added(extra: str) -> bool:
    """Whether eval.sh started this program, and has not tried to install that yet."""
    return EVAL_SH in os.environ and extra not in os.environ.get(NEEDS, "").split(",")


def calls_for_an_install(error: Exception) -> TypeGuard[MissingPackage]:
    """Such an error must reach the command line, which then starts eval.sh again."""
    return isinstance(error, MissingPackage) and can_be_added(error.extra)


def start_again_with(extra: str, arguments: Sequence[str]) -> NoReturn:
    needs = f"{os.environ.get(NEEDS, '')},{extra}"
    # The keys are in the environment already, and the script's own must not replace them.
    environment = os.environ | {NEEDS: needs, "MEDGAUGE_KEYS_MOVED": "1"}
    os.execvpe("bash", ["bash", os.environ[EVAL_SH], *arguments], environment)
