"""The settings that a benchmark may read."""

from pydantic import BaseModel, ConfigDict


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

    variant: str = ""
    reasoning: bool = False
    max_images: int | None = None

    def check(self, *, has_judge: bool) -> None:
        """Raises SettingsError for a value that the rest of the command cannot honour."""
