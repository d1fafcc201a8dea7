"""medgauge with the HTTP left out, to save quickly the replies that a timed run then replays."""

import sys
from itertools import count
from unittest.mock import patch

from medgauge import cli
from medgauge.models.api.engine import OpenAIModel
from medgauge.utils.types import Reply
from tests.speed.harness import REPLY

if __name__ == "__main__":
    numbers = count()
    if varied := sys.argv[1] == "varied":
        del sys.argv[1]

    async def generate(_model, request):
        text = f"This is like case {next(numbers)}. {REPLY}" if varied else REPLY
        return Reply(text, prompt_tokens=len(request.text) // 4, completion_tokens=3)

    with patch.object(OpenAIModel, "generate", generate):
        cli.main()
