"""--max_pixels for an endpoint.

Images are shrunk before the call key is made, so only requests that change get new replies.
"""

import math
from dataclasses import replace

from medgauge.utils.media import Image
from medgauge.utils.media.resized import scaled
from medgauge.utils.types import Message, Part, Request


def within_pixels(request: Request, most: int) -> Request:
    def fitted(part: Part) -> Part:
        if not isinstance(part, Image):
            return part
        return scaled(part, math.sqrt(most / math.prod(part.size())))

    turns = (Message(turn.role, tuple(map(fitted, turn.parts))) for turn in request.messages)
    return replace(request, messages=tuple(turns))
