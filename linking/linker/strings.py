"""Link mentions by their words alone, in any language."""

from collections import Counter
from collections.abc import Sequence

from linking.answers import Mention
from linking.text import Text

# A word in more than this share of the tokens, and this many times, says nothing about an entity.
_COMMON_SHARE, _COMMON_COUNT = 0.01, 5
_LONG = 5  # Tokens. A phrase this long, with no telling word of an earlier one, is plainly new.
_RECENT = 5


def rank(text: Text, mentions: Sequence[Mention]) -> list[dict[int, float]]:
    """As for `linker.decide`. The figures are fixed, and only say what to play, skip or offer."""
    tokens = [token.casefold() for token in text.tokens]
    counts, most = Counter(tokens), max(_COMMON_SHARE * len(tokens), _COMMON_COUNT)
    latest_phrase: dict[tuple[str, ...], int] = {}
    latest_word: dict[str, int] = {}
    ranked = []
    for index, (start, end) in enumerate(mentions):
        phrase = tuple(tokens[start - text.start : end - text.start])
        telling = [word for word in phrase if counts[word] <= most and word.isalnum()]
        sharing = sorted({latest_word[word] for word in telling if word in latest_word}, reverse=True)
        found = dict.fromkeys(range(index - 1, max(index - _RECENT, 0) - 1, -1), 0.001)
        found |= dict.fromkeys(sharing[:_RECENT], 0.02)
        found[index] = 1.0 if not index or (len(phrase) >= _LONG and not sharing) else 0.4
        if phrase in latest_phrase:
            found |= {index: 0.2, latest_phrase[phrase]: 0.7}
        ranked.append(found)
        latest_phrase[phrase] = index
        latest_word |= dict.fromkeys(telling, index)
    return ranked
