"""The settings that a benchmark may read."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field


class Options(BaseModel):
    """Each field that a subclass adds is a flag, a YAML key and an argument of `evaluate`.

    A field's docstring is its help text. No option tells which model is being tested.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        protected_namespaces=(),
        use_attribute_docstrings=True,
        defer_build=True,
    )

    family_keys: ClassVar[Mapping[str, str]] = {}
    """For an option whose default a model's family gives under another name, that name."""

    variant: str = ""
    reasoning: bool = False
    max_images: int | None = None
    plain_text: bool = Field(default=False, exclude=True)
    """Whether the model continues the prompt as a text. The result's prompts already show it."""
    one_request: bool = Field(default=False, exclude=True)
    """Whether the items are answered elsewhere, so that a kind should ask each in one request."""

    def check(self, *, has_judge: bool) -> None:
        """Raises SettingsError for a value that the rest of the command cannot honour."""
