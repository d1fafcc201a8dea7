"""Characters that are no plain text."""

import re

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
"""One half of a surrogate pair, as JSON can spell it."""
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
"""What a terminal would obey, or a file cannot hold."""
