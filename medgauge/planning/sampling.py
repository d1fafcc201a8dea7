"""How each role is sampled, from the settings and the benchmark's defaults."""

from medgauge.benchmarks import Benchmark
from medgauge.config.settings import Settings
from medgauge.planning.participants import Participant
from medgauge.utils.types import Sampling
from medgauge.utils.types.records import MODEL, is_juror

REASONING_TOKENS = 8192


def sampling_of(role: str, who: Participant, benchmark: Benchmark, settings: Settings) -> Sampling:
    own, usual, temperature = who.settings, benchmark.max_new_tokens, 0.0
    if role == MODEL and settings.reasoning:
        usual = max(usual, REASONING_TOKENS)
    elif is_juror(role):
        usual, temperature = settings.judge_max_new_tokens, benchmark.judge_temperature
    of_the_role = benchmark.role_max_new_tokens.get(role) if who.may_raise_limit else None
    return Sampling(
        of_the_role or own.max_new_tokens or usual,
        own.temperature if "temperature" in own.model_fields_set else temperature,
        own.top_p,
        own.repetition_penalty,
        settings.seed,
    )


def sizes_its_images(benchmark: Benchmark) -> bool:
    """A kind that reads --max_pixels itself, as for points, gets its images sent as they are."""
    return "max_pixels" in type(benchmark.options).model_fields
