"""Corrections to a sentence's ends, tokens or words. Each returns new sentences, without a parse or spans.

Tokens count from 0. The words of a contraction share their characters, so they are corrected as one token.
"""

import unicodedata
from typing import Any

from spans import entity_ids
from spans.carrying import squeezed
from spans.errors import InputError
from spans.sentence import Offsets, Sentence, locate

LONGEST_TEXT = 200


def split(sentence: Sentence, token: int) -> list[Sentence]:
    """Start a second sentence at the token."""
    first, _ = _extent(sentence, token)
    if token == 0:
        raise InputError("the sentence already starts there; choose the first token of the second sentence")
    if first < token:
        raise InputError(f'a sentence cannot start in the middle of "{_words(sentence, token, token + 1)}"')
    tokens, text, offsets, cut = sentence.tokens, sentence.text, sentence.offsets, sentence.offsets[token][0]
    return [
        _version_of(sentence, tokens[:token], text[:cut], offsets[:token]),
        Sentence(
            tokens[token:], text[cut:], _shifted(offsets[token:], -cut), sentence.doc, sentence.number + 1
        ),
    ]


def join(first: Sentence, second: Sentence) -> Sentence:
    offsets = first.offsets + _shifted(second.offsets, len(first.text))
    joined = _version_of(first, first.tokens + second.tokens, first.text + second.text, offsets)
    joined.extra = _lasting(second.extra | first.extra)
    return joined


def split_token(sentence: Sentence, token: int, pieces: str) -> Sentence:
    """`pieces` is the token with a space at each cut. The sentence's text stays as it is."""
    first, end = _extent(sentence, token)
    words, tokens = _words(sentence, first, end), _typed(pieces)
    if len(tokens) < 2 or tokens == sentence.tokens[first:end] or not (inside := locate(tokens, words)):
        raise InputError(f'to split "{words}", type it with a space wherever it should be cut')
    return _retyped(sentence, first, end, words, tokens, inside)


def join_tokens(sentence: Sentence, token: int) -> Sentence:
    """Make one token of this one and the next. The sentence's text stays as it is."""
    first, _ = _extent(sentence, token)
    if token == len(sentence.tokens) - 1:
        raise InputError("that is the sentence's last token, so there is none to join it to")
    _, end = _extent(sentence, token + 1)
    words = _words(sentence, first, end)
    return _retyped(sentence, first, end, words, [" ".join(words.split()) or words], [(0, len(words))])


def fix(sentence: Sentence, token: int, text: str) -> Sentence:
    """Replace the token by a token for each word of the text. With no text, it is deleted."""
    first, end = _extent(sentence, token)
    if not (tokens := _typed(text)):
        return _without(sentence, first, end)
    if (words := " ".join(tokens)) == _words(sentence, first, end):
        raise InputError(f'the sentence already says "{words}"; type what it should say')
    return _retyped(sentence, first, end, words, tokens, locate(tokens, words) or [])


def _without(sentence: Sentence, first: int, end: int) -> Sentence:
    """Of the white space on the token's two sides, only the larger stays, so a paragraph keeps its end."""
    if end - first == len(sentence.tokens):
        raise InputError("that is the sentence's only word; take the sentence out of play instead")
    text, offsets = sentence.text, sentence.offsets
    start, stop = offsets[first]
    previous_end = offsets[first - 1][1] if first else 0
    next_start = offsets[end][0] if end < len(offsets) else len(text)
    before, after = text[previous_end:start], text[stop:next_start]
    if before.isspace() and after.isspace() and after.count("\n") > before.count("\n") and first:
        start = previous_end
    elif after.isspace() and (before.isspace() or not first):
        stop = next_start
    tokens = sentence.tokens[:first] + sentence.tokens[end:]
    left = offsets[:first] + _shifted(offsets[end:], start - stop)
    return _version_of(sentence, tokens, text[:start] + text[stop:], left)


def _retyped(
    sentence: Sentence, first: int, end: int, words: str, new: list[str], inside: Offsets
) -> Sentence:
    """Replace the tokens from `first` up to `end` by `new` ones, whose offsets in `words` are `inside`."""
    tokens, text, offsets = sentence.tokens, sentence.text, sentence.offsets
    start, stop = offsets[first][0], offsets[end - 1][1]
    return _version_of(
        sentence,
        tokens[:first] + new + tokens[end:],
        text[:start] + words + text[stop:],
        offsets[:first] + _shifted(inside, start) + _shifted(offsets[end:], start + len(words) - stop),
    )


def _version_of(sentence: Sentence, tokens: list[str], text: str, offsets: Offsets) -> Sentence:
    return Sentence(tokens, text, offsets, sentence.doc, sentence.number, extra=_lasting(sentence.extra))


def _lasting(extra: dict[str, Any]) -> dict[str, Any]:
    """Without the ids of entities, whose token positions would now be wrong."""
    return {name: value for name, value in extra.items() if name != entity_ids.FIELD}


def _extent(sentence: Sentence, token: int) -> tuple[int, int]:
    """The range of the tokens that share this one's characters."""
    offsets = sentence.offsets
    if not 0 <= token < len(offsets):
        raise InputError(f"the sentence has no token {token}; its tokens are 0 to {len(offsets) - 1}")
    first = offsets.index(offsets[token])
    return first, first + offsets.count(offsets[token])


def _words(sentence: Sentence, first: int, end: int) -> str:
    return sentence.text[sentence.offsets[first][0] : sentence.offsets[end - 1][1]]


def _typed(text: str) -> list[str]:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"a correction has at most {LONGEST_TEXT} characters, and this one has {len(text):,}"
        )
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in squeezed(text)):
        raise InputError("the text holds a control character or half a surrogate pair")
    return text.split()


def _shifted(offsets: Offsets, by: int) -> Offsets:
    return [(start + by, end + by) for start, end in offsets]
