"""Recognise headings and other sentences that would be a dull first round. It needs no parse or language."""

import re
from collections.abc import Sequence

FEWEST_WORDS = 4
LONGEST_HEADING = 10  # In words.

_WORD = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।۔։።]\W*$")
_LONGEST_MINOR_WORD = 4  # A title leaves words such as "with" in lower case.


def is_trivial(tokens: Sequence[str]) -> bool:
    """Whether it has very few words, or is short and either lacks a full stop or is written like a title."""
    words = [token for token in tokens if _WORD.search(token)]
    if len(words) < FEWEST_WORDS:
        return True
    if len(words) > LONGEST_HEADING or words[0].islower():
        return False
    lower_case = [word for word in words if not word[0].isupper()]
    is_title = 2 * len(lower_case) < len(words) and all(len(w) <= _LONGEST_MINOR_WORD for w in lower_case)
    return is_title or not _SENTENCE_END.search("".join(tokens))
