"""Text that may stand in the shareable files of restricted data. All other text is left out."""

from collections.abc import Iterable
from typing import Self


class Shareable(str):
    """A note, warning or phrase whose `text` quotes nothing of the data.

    `quote` follows the text wherever the data may be shown. Text that is made from a Shareable, as
    by `+` or an f-string, is no longer one.
    """

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str, quote: str = "") -> Self:
        message = super().__new__(cls, text + quote)
        message.text = text
        return message


def prefixed(prefix: str, message: str) -> str:
    """As shareable as the message is. The prefix must quote nothing."""
    if not isinstance(message, Shareable):
        return prefix + message
    return Shareable(prefix + message.text, message.removeprefix(message.text))


def shareable_texts(messages: Iterable[str]) -> list[str]:
    return [message.text for message in messages if isinstance(message, Shareable)]
