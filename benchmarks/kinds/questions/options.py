"""The ways in which a question can be asked."""

from medgauge.benchmarks.kinds.options import Options
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Capability
from medgauge.utils.types.values import ConfidenceSource, Scoring


class QuestionOptions(Options):
    scoring: Scoring = "generate"
    confidence: ConfidenceSource | None = None
    abstain: bool = False
    judge_unparsed: bool = False
    """Let the judge read the choice and yes/no replies that the rules could not. It does not see
    the gold answer, and needs --use_llm_judge."""
    keep_spaces: bool = False
    """Keep the stray spaces around a published question and its options, as lm-evaluation-harness
    does."""

    @property
    def writes(self) -> bool:
        return self.scoring == "generate"

    @property
    def needs(self) -> list[Capability]:
        if not self.writes:
            return ["loglikelihoods"]
        return ["logprobs"] if self.confidence == "logprobs" else []

    def phrases(self) -> list[str]:
        """For the methods paragraph."""
        said = {
            "the answer taken as the letter with the highest log-likelihood": (
                self.scoring == "loglikelihood"
            ),
            "the answer taken as the option whose text has the highest log-likelihood": (
                self.scoring == "loglikelihood_text"
            ),
            "confidence from the answer token's probability": self.confidence == "logprobs",
            "confidence as the model stated it": self.confidence == "stated",
            "confidence as the share of repeats that agree": self.confidence == "votes",
            "abstention allowed, and counted as wrong in accuracy": self.abstain,
            "unread replies read by the judge": self.judge_unparsed,
        }
        return [phrase for phrase, applies in said.items() if applies]

    def check(self, *, has_judge: bool) -> None:
        if self.judge_unparsed and not has_judge:
            raise SettingsError("--judge_unparsed needs --use_llm_judge True.")
        of_a_reply = {
            "--reasoning": self.reasoning,
            "--abstain": self.abstain,
            f"--confidence {self.confidence}": self.confidence in ("stated", "votes"),
        }
        for flag, given in of_a_reply.items():
            if given and not self.writes:
                raise SettingsError(
                    f"With --scoring {self.scoring} the model writes nothing, so leave out {flag}."
                )
