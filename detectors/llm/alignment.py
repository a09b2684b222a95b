"""Turn a language model's answer into spans on the sentence's tokens, and count what does not fit."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from detectors.phrases import Pieces, pieces_of, without_case
from spans import Sentence, Span
from spans.overlap import Overlap
from spans.span import ScoredSpans

# What `Answer.counts` counts, with a description for users.
OUTCOMES = {
    "kept": "Phrases kept",
    "not_in_sentence": "Dropped as not in the sentence",
    "unknown_label": "Dropped for an unknown label",
    "overlapping": "Dropped as repeated or overlapping",
    "unreadable": "Answers that could not be read",
    "refused": "Sentences that the server refused",
}

_THINKING = re.compile(r"^.*</think>|<think>.*", re.DOTALL)
_LIST_OF_QUOTES = re.compile(r'\[\s*[][{"]')
_decode = json.JSONDecoder(strict=False).raw_decode


class Answer(NamedTuple):
    spans: ScoredSpans | None  # None if the answer could not be read, which is not the same as "no spans".
    counts: Counter[str]


class _Quote(NamedTuple):
    places: tuple[Span, ...]  # Wherever its text is in the sentence.
    label: str


def align(sentence: Sentence, answer: str, labels: Collection[str], overlap: Overlap) -> Answer:
    """Place the quoted phrases in the order given. One that occurs more often than quoted is marked in all.

    Case, spacing and Unicode forms may differ, but a phrase must start and end where tokens do.
    """
    if (listed := _first_list(answer)) is None:
        return Answer(None, Counter(unreadable=1))
    counts, characters = Counter[str](), Pieces.of(sentence, _characters)
    spellings = {label.casefold(): label for label in labels} | {label: label for label in labels}
    quotes = []
    for each in listed:
        text, label = _text_and_label(each, spellings)
        if not (places := _places(sentence, characters, text)):
            counts["not_in_sentence"] += 1
        elif label is None:
            counts["unknown_label"] += 1
        else:
            quotes.append(_Quote(places, label))
    spans = _place(quotes, overlap)
    counts.update(kept=len(spans), overlapping=len(quotes) - len(spans))
    repeats = (place._replace(label=quote.label) for quote in quotes for place in quote.places)
    return Answer(dict.fromkeys(overlap.keep_compatible([*spans, *repeats]), 1.0), +counts)


def _first_list(answer: str) -> list[Any] | None:
    """Models put words, code fences or an object around the list. A list that is cut short is no answer."""
    answer = _THINKING.sub("", answer)
    if not (opening := _LIST_OF_QUOTES.search(answer)):
        return None
    try:
        return list(_decode(answer, opening.start())[0])
    except (ValueError, RecursionError):
        return None


def _text_and_label(quote: Any, spellings: Mapping[str, str]) -> tuple[str, str | None]:
    """The label is `None` if the task lacks it. A task with one label or none needs no label."""
    match quote:
        case {"text": str(text), "label": str(label)} | [str(text), str(label)]:
            label = label.strip()
        case {"text": str(text)} | str(text):
            label = ""
        case _:
            return "", None
    if not spellings or (not label and len(set(spellings.values())) == 1):
        return text, next(iter(spellings.values()), "")
    return text, spellings.get(label) or spellings.get(label.casefold())


def _characters(text: str) -> list[str]:
    return list(without_case("".join(pieces_of(text))))


def _places(sentence: Sentence, characters: Pieces, text: str) -> tuple[Span, ...]:
    """Where the text is. If it is somewhere exactly as quoted, looser matches do not count."""
    whole, wanted = "".join(characters.texts), "".join(_characters(text))
    starts = (start for start in range(len(whole)) if wanted and whole.startswith(wanted, start))
    places = tuple(filter(None, (characters.span(start, start + len(wanted)) for start in starts)))
    return tuple(each for each in places if pieces_of(sentence.text_of(each)) == pieces_of(text)) or places


def _place(quotes: list[_Quote], overlap: Overlap) -> list[Span]:
    """Give each quote the first free place from the previous quote on, or else the first free one."""
    chosen: dict[int, Span] = {}
    # Longer phrases choose first, so that "York" does not take the place of "New York".
    for index, (places, label) in sorted(enumerate(quotes), key=lambda pair: -pair[1].places[0].width):
        free = [each for each in places if not any(overlap.forbids(each, other) for other in chosen.values())]
        if free:
            after = max((span.start for earlier, span in chosen.items() if earlier < index), default=0)
            chosen[index] = next((each for each in free if each.start >= after), free[0])._replace(
                label=label
            )
    return list(chosen.values())
