"""Where a model's turn ends, when a server has left the chat template's marks in the reply."""

import re

# Templates name their marks alike, so a mark is known by its parts and not from a list of models.
_END = (
    r"(?:end|eo[stmad]|eot_id|eom_id|stop|return|call|finish|done|sep(?:arator)?|user|human|system"
    r"|observation|im_start|start_header_id|endof[a-z]++|(?:start|begin)[_▁]?of[_▁]?(?:turn|text))"
)
# These close a part of the turn, and not the turn.
_PART = r"(?:box|ref|quad|point|th(?:ought|ink)|reason|vision|ima?ge?|video|audio|header_id\|>\n)"
_MARK = re.compile(
    rf"""
      (?: <[|｜] | \[\| ) (?![\w▁]{{0,20}}?{_PART}) (?:[a-z]{{1,12}}[_▁|]){{0,2}} {_END}
      (?:[_▁][\w▁]{{1,30}})? (?: [|｜]> | \|\] )
    | < (?: /s | (?:seed:)?eo[sat] | (?:end|start)_of_(?:turn|utterance|text|sentence)
          | turn\| | \|turn | extra_id_1 | 用户 ) >
    | \[ (?-i: /?INST | EOS ) \] | \[e~\[
    """,
    re.I | re.X,
)
_OWN_HEADER = re.compile(
    r"""\s*+ (?: <s> | <bos> | <\|begin_of_text\|> )?
    (?: (?: <\|im_start\|> | <start_of_turn> | <\|turn> | <\|start\|> | <\|start_header_id\|> )
        (?:assistant|model) (?: <\|end_header_id\|> | <\|im_sep\|> | <\|message\|> )?
      | <[|｜]assistant[|｜]> | <\|START_RESPONSE\|> | \[/INST\] )?
    """,
    re.I | re.X,
)
# gpt-oss and Solar close each message of a turn, and go on until they have written the final one.
_NEXT_MESSAGE = re.compile(r"\s*+(?:<\|(?:start|begin)\|>assistant|<\|channel\|>)")
_FINAL_MESSAGE = re.compile(r"<\|channel\|>final|<\|content\|>")


def own_turn(reply: str) -> tuple[str, bool]:
    """Return the reply up to the mark that ends its turn, and whether there is such a mark."""
    if "<" not in reply and "[" not in reply:
        return reply, False
    header = _OWN_HEADER.match(reply)
    start = header.end() if header else 0
    final = _FINAL_MESSAGE.search(reply)
    for mark in _MARK.finditer(reply, start):
        before_final = not final or mark.start() < final.start()
        if not (mark[0] == "<|end|>" and before_final and _NEXT_MESSAGE.match(reply, mark.end())):
            return reply[start : mark.start()], True
    return reply[start:], False
