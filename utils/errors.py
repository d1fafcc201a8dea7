"""Every failure that medgauge expects. Anything else is a bug, and keeps its traceback."""

from collections.abc import Sequence

SHOWN_PROBLEMS = 20


class MedgaugeError(Exception):
    """Its message names the cause and the fix, and is shown without a traceback."""


class SettingsError(MedgaugeError):
    """A setting is wrong or cannot be honoured."""


class DataError(MedgaugeError):
    """A data file is wrong."""


class DataUnavailable(DataError):
    """The data is not here and could not be downloaded."""


class ImageError(DataError):
    """An image is missing, damaged or beyond the limits."""


class CallFailed(MedgaugeError):
    """One call got no usable reply. Its item is left out of the score, and the run goes on."""

    def __init__(self, message: str, last_reply: str | None = None) -> None:
        super().__init__(message)
        self.last_reply = last_reply


class RequestRefused(CallFailed):
    """An endpoint turned this request down for a reason that says nothing about the model."""


class TransientError(MedgaugeError):
    """An engine's word that the same call may succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(TransientError):
    """The server asks for fewer calls."""


class Unreachable(TransientError):
    """No connection could be made."""


class Unanswered(TransientError):
    """The request went out and no answer came back, so it may have been billed."""


class MissingPackage(SettingsError):
    def __init__(self, message: str, extra: str = "") -> None:
        super().__init__(message)
        self.extra = extra
        """The extra that brings it, or a part of the full install that eval.sh left out."""


class RunStopped(MedgaugeError):
    """No further call can succeed: a wrong key, an exhausted quota, a full disk."""

    def __init__(self, message: str, *, rerun_may_help: bool = False) -> None:
        super().__init__(message)
        self.rerun_may_help = rerun_may_help
        """Whether the cause lies outside the command, as an outage does."""


class Unsupported(RunStopped):
    """The first call showed that the model cannot be asked in this way. It is a wrong setting."""


def list_problems(heading: str, problems: Sequence[str]) -> str:
    """One message for many problems, so that the user mends them in one go."""
    if len(problems) == 1:
        return f"{heading}: {problems[0]}"
    lines = [f"  - {problem}" for problem in problems[:SHOWN_PROBLEMS]]
    if len(problems) > SHOWN_PROBLEMS:
        lines.append(f"  ... and {len(problems) - SHOWN_PROBLEMS} more")
    return "\n".join([f"{heading} has {len(problems)} problems:", *lines])
