"""Describe English mentions, and pairs of them, from their words. No parser is needed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from linking.answers import Mention
from linking.text import Text

_RECENT = 40  # So many earlier mentions are always candidates.
_SHARING = 4  # And for each of a mention's words, so many of the latest with that word.
_STEPS = (1, 2, 3, 4, 6, 9, 14, 22, 40, 100)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRONOUNS = {
    word: group
    for group, words in {
        "i": "i me my mine myself",
        "we": "we us our ours ourselves",
        "you": "you your yours yourself yourselves",
        "he": "he him his himself",
        "she": "she her hers herself",
        "it": "it its itself",
        "they": "they them their theirs themselves",
        "this": "this that",
        "these": "these those",
        "there": "there here",
    }.items()
    for word in words.split()
}
_DETERMINERS = _words("the a an this that these those some any no each every all another both such")
_POSSESSIVES = _words("'s ’s ' ’")
# The head of a phrase comes before any of these.
_AFTER_HEAD = _words(
    "of in on at for with from to by about between among into over under through during against without as "
    "like such including than who whom whose which that where when , ( : ; – — and or i you we he she they"
)
_FUNCTION_WORDS = _DETERMINERS | _POSSESSIVES | _AFTER_HEAD | _PRONOUNS.keys() | _words("is was are were be")
_QUOTES = _words('" “ ”')


class Phrase(NamedTuple):
    mention: Mention
    sentence: int
    words: tuple[str, ...]  # Without an article or a possessive ending.
    head: str
    modifiers: frozenset[str]  # Before the head.
    content: frozenset[str]
    initials: str
    kind: str
    is_plural: bool
    is_quoted: bool
    features: list[str]


class Case(NamedTuple):
    """A mention's features, and for each candidate antecedent its index and the features of the pair."""

    features: list[str]
    candidates: list[int]
    pairs: list[list[str]]


def cases(text: Text, mentions: Sequence[Mention]) -> Iterator[Case]:
    lower = [token.lower() or " " for token in text.tokens]
    quotes = list(accumulate(token in _QUOTES for token in lower))
    with_word, phrases, around = defaultdict[str, list[int]](list), list[Phrase](), list[Mention]()
    heads = defaultdict[str, int](int)
    for index, mention in enumerate(mentions):
        around = [each for each in around if each.end > mention.start]
        phrase = _phrase(text, mention, lower, len(around), quotes[mention.start - text.start] % 2 == 1)
        keys = sorted({*phrase.content, f"head {phrase.head}", phrase.initials} - {""})
        sharing = {other for key in keys for other in with_word[key][-_SHARING:]}
        candidates = sorted(sharing.union(range(max(index - _RECENT, 0), index)), reverse=True)
        pairs, nearer = [], defaultdict[str, int](int)
        for other in candidates:
            earlier = phrases[other]
            rank = f"nearer with its head={min(nearer[earlier.head], 2)}"
            pairs.append([*_pair(phrase, earlier, index - other, lower, text.start), rank])
            nearer[earlier.head] += 1
        known = sum(bool(with_word[word]) for word in phrase.content)
        history = [
            f"head seen={_step(heads[phrase.head])}",
            f"words seen={min(known, 3)} of {min(len(phrase.content), 4)}",
        ]
        yield Case(phrase.features + history, candidates, pairs)
        phrases.append(phrase)
        around.append(mention)
        heads[phrase.head] += 1
        for key in keys:
            with_word[key].append(index)


def _phrase(text: Text, mention: Mention, lower: list[str], depth: int, is_quoted: bool) -> Phrase:
    start, end = mention.start - text.start, mention.end - text.start
    (sentence, span), tokens, words = (
        text.locate(mention),
        [each or " " for each in text.tokens[start:end]],
        lower[start:end],
    )
    at = _head_of(words)
    pronoun = _PRONOUNS.get(words[0]) if len(words) == 1 else None
    head, is_name = pronoun or words[at], tokens[at][0].isupper()
    is_plural = (
        head in ("we", "they", "these", "people", "men", "women", "children") or "and" in words[at:][:2]
    )
    is_plural |= not pronoun and head.endswith("s") and not head.endswith(("ss", "us", "is"))
    opening = words[0] if words[0] in _DETERMINERS else "owned" if words[0] in _PRONOUNS else "bare"
    kind = pronoun or ("name" if is_name else "number" if head[0].isdigit() else opening)
    bare = words[words[0] in ("the", "a", "an") : len(words) - (words[-1] in _POSSESSIVES)] or words
    content = frozenset(word for word in words if word not in _FUNCTION_WORDS and word[0].isalnum())
    capitals = [token for token in tokens if token[0].isupper() and token.lower() in content]
    initials = (
        "".join(each[0] for each in capitals) if len(capitals) > 1 else tokens[at] * tokens[at].isupper()
    )
    before, after = lower[start - 1] if span.start else "", lower[end] if end < len(lower) else ""
    features = [
        *(f"kind={kind}", f"opening={opening}", f"plural={is_plural}", f"quoted={is_quoted}"),
        *(f"first={words[0]}", f"head={head}", f"last={words[-1]}", f"ending={head[-3:]}"),
        *(f"before={before}", f"after={after}", f"second after={''.join(lower[end + 1 : end + 2])}"),
        *(f"length={_step(len(words))}", f"tail={_step(len(words) - at - 1)}", f"depth={min(depth, 3)}"),
        *(f"place={_step(span.start)}", f"sentence={_step(sentence)}", f"capitals={min(len(capitals), 3)}"),
    ]
    modifiers = content.intersection(words[:at])
    return Phrase(
        mention,
        sentence,
        tuple(bare),
        head,
        modifiers,
        content,
        initials,
        kind,
        is_plural,
        is_quoted,
        features,
    )


def _head_of(words: list[str]) -> int:
    """The last word before anything that follows a head, such as a preposition or a participle."""
    head = 0
    for at, word in enumerate(words):
        has_noun = at > 0 and words[at - 1] not in _DETERMINERS and words[at - 1] != "-"
        is_participle = word.endswith(("ed", "ing")) and not _FUNCTION_WORDS.isdisjoint(
            words[at + 1 : at + 2]
        )
        if has_noun and (word in _AFTER_HEAD or is_participle):
            break
        if word[0].isalnum():
            head = at
    return head


def _pair(later: Phrase, earlier: Phrase, distance: int, lower: list[str], start: int) -> list[str]:
    gap = later.mention.start - earlier.mention.end
    between = "inside" if gap < 0 else "far" if gap > 3 else ""
    between = between or " ".join(lower[earlier.mention.end - start : later.mention.start - start])
    shared = len(later.content & earlier.content)
    unshared = " ".join(str(min(len(each.content) - shared, 2)) for each in (later, earlier))
    if later.words == earlier.words:
        match = "words"
    elif later.head == earlier.head:
        match = "head"
    elif later.initials and later.initials == earlier.initials:
        match = "initials"
    else:
        match = "stem" if len(later.head) > 3 and later.head[:4] == earlier.head[:4] else "none"
    extra = (min(len(later.modifiers - earlier.content), 2), min(len(earlier.modifiers - later.content), 2))
    return [
        *(f"match={match}", f"match={match} {later.kind}", f"kinds={later.kind} {earlier.kind}"),
        *(f"mentions apart={_step(distance)}", f"sentences apart={_step(later.sentence - earlier.sentence)}"),
        *(f"between={between}", f"tokens apart={_step(gap)}", f"inside={gap < 0}"),
        f"shared={min(shared, 3)} {unshared}",
        f"heads within={later.head in earlier.content} {earlier.head in later.content}",
        f"other modifiers={extra} {match == 'head'}",
        f"same number={later.is_plural == earlier.is_plural}",
        f"same quoting={later.is_quoted == earlier.is_quoted}",
    ]


def _step(number: int) -> int:
    return bisect_right(_STEPS, number)
