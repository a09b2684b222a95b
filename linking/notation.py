"""Read the demo and the tutorial. They are written as `[A fox]1 found [a lantern] .`, where 1 is a chain."""

import re

from spans import Sentence, entity_ids, from_brackets
from spans.sentence import join_tokens

_CLOSING = re.compile(r"[.,;:?!]|['’]s")


def sentence(line: str, doc: str = "", number: int = 0, role: str = "evaluation") -> Sentence:
    tokens, spans = from_brackets(line)
    text, offsets = join_tokens(
        tokens, ["" if _CLOSING.fullmatch(each) else " " for each in [*tokens[1:], ""]]
    )
    gold, chains = (
        [span.unlabelled() for span in spans],
        entity_ids.as_field({span: span.label for span in spans}),
    )
    return Sentence(tokens, text, offsets, doc, number, gold=gold, role=role, extra=chains)
