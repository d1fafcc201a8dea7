"""Where a prompt's tokens end and those of each continuation begin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

Tokens = tuple[int, ...]
Tokenise = Callable[[list[str]], list[list[int]]]
"""It adds no special token."""


@dataclass(frozen=True)
class Split:
    text: str
    """The prompt, as it is to be tokenised."""
    taken: Tokens
    """Its last tokens, which merge with a continuation and so are read as part of each."""
    endings: list[Tokens]

    def kept(self, prompt: Sequence[int]) -> int:
        """How many of the prompt's tokens stand before the endings."""
        length = len(prompt) - len(self.taken)
        if length < 1 or tuple(prompt[length:]) != self.taken:
            raise ValueError("no token of the prompt stands apart from the continuations")
        return length


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """Of the tokens with which both begin."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def with_space_moved(text: str, continuations: Sequence[str]) -> tuple[str, list[str]]:
    """Tokenizers join a space to the word after it, so a prompt must not end in one."""
    prompt = text.rstrip()
    return prompt, [text[len(prompt) :] + each for each in continuations]


def first_ending_token(
    prompt: Sequence[object], wholes: Sequence[Sequence[object]], *, plain: bool
) -> int:
    """Plain text is cut at the prompt's own length, as lm-evaluation-harness cuts it.

    That fails where a continuation merges into the prompt's last token and adds none of its own.
    """
    if plain and min(map(len, wholes)) > len(prompt):
        return len(prompt)
    return min(shared_length(prompt, whole) for whole in wholes)


def split(text: str, continuations: Sequence[str], tokenise: Tokenise, *, plain: bool) -> Split:
    if plain:
        text, continuations = with_space_moved(text, continuations)
    prompt, *wholes = tokenise([text, *(text + each for each in continuations)])
    cut = first_ending_token(prompt, wholes, plain=plain)
    return Split(text, tuple(prompt[cut:]), _checked([whole[cut:] for whole in wholes]))


def apart(text: str, continuations: Sequence[str], tokenise: Tokenise) -> Split:
    """For an encoder-decoder model, whose decoder reads the continuation alone."""
    text, moved = with_space_moved(text, continuations)
    return Split(text, (), _checked(tokenise(moved)))


def _checked(endings: list[list[int]]) -> list[Tokens]:
    if not all(endings):
        raise ValueError("a continuation has no tokens, and its sum of 0 would beat every other")
    return [tuple(ending) for ending in endings]
