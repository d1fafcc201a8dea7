import asyncio
import io

from PIL import Image

from medgauge.utils.types import Reply

ORGANS = {"A": "Liver", "B": "Pancreas", "C": "Spleen"}


def samples_of(table):
    return [table.checked(table.sample(row)) for row in table.rows()]


def choice(answer, options=ORGANS, **more):
    return {"question": "Which?", "options": options, "answer": answer, **more}


def messages_of(table, sample):
    class Listener:
        async def ask(self, *messages, **_):
            self.messages = messages
            return Reply("")

    asyncio.run(table.solve(sample, model := Listener()))
    return model.messages


def prompt_of(table, sample):
    [message] = messages_of(table, sample)
    return message.text


def picture(width, form="PNG"):
    """Its width tells it from the others."""
    Image.new("RGB", (width, 2)).save(out := io.BytesIO(), form)
    return out.getvalue()


def widths(images):
    return [image.size()[0] for image in images]
