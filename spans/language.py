"""Tokens and parses from spaCy, which is imported on first use."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import entry_points, version
from typing import TYPE_CHECKING, Any, NamedTuple

import regex

from spans.batches import batched
from spans.errors import InputError
from spans.parse import ROOT, Parse
from spans.sentence import Sentence

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

UNKNOWN = "xx"

_BATCH = 128
_SAMPLED = 500
_COMMON_ENGLISH = frozenset(
    {"the", "of", "and", "to", "that", "is", "it", "for", "with", "this", "his", "her", "she", "he", "they"}
    | {"you", "are", "were", "from", "by", "at", "not", "have", "has", "had", "be", "we", "their", "its"}
)
# Rules that split at spaces would make a Chinese paragraph one tile, and take minutes over a very long run.
_HAN_AND_KANA = "\u3001-\u30ff\u3400-\u9fff\uff01\uff0c\uff1a\uff1b\uff1f"
_NOT_FOR_RULES = re.compile(rf"[{_HAN_AND_KANA}]|[^\s{_HAN_AND_KANA}]{{300,}}")
# A tokeniser remembers every word, so it is replaced now and then to keep memory flat.
_MOST_WORDS_KEPT = 200_000
_MODEL_SIZES = ("lg", "md", "sm", "trf")
# A spaCy pipeline changes its vocabulary as it runs, so threads take turns.
_turn = threading.Lock()


class Analysis(NamedTuple):
    parse: Parse
    vectors: Any  # The pipeline's contextual vector for each token, as an array.


def check_language(language: str) -> None:
    """Raise `InputError` unless this has the form of a language code."""
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f'"{language}" is not a language code; use two or three letters, such as en or fr')


def cannot_be_english(tokens: Sequence[str]) -> bool:
    """Whether the sample is plainly in another language. A short or doubtful one passes as English."""
    words = [token.lower() for token in tokens if token.isalpha()]
    if 2 * sum(not word.isascii() and max(word) > "\u024f" for word in words) > len(words):
        return True
    return len(words) >= 60 and sum(word in _COMMON_ENGLISH for word in words) < len(words) / 50


def opens_in_another_language(sentences: Sequence[Sentence]) -> bool:
    return cannot_be_english([token for sentence in sentences[:_SAMPLED] for token in sentence.tokens])


def with_fitting_parses(sentences: list[Sentence], language: str) -> list[Sentence]:
    """As `with_parses`, except that English, being only the default, is not forced on another language."""
    if language == "en" and opens_in_another_language(sentences):
        return sentences
    return list(with_parses(sentences, language))


def installed_model(language: str) -> str | None:
    """The name of an installed spaCy pipeline that parses the language."""
    installed = entry_points(group="spacy_models").names
    wanted = (f"{language}_core_{genre}_{size}" for size in _MODEL_SIZES for genre in ("web", "news"))
    return next((name for name in wanted if name in installed), None)


def how_to_install(language: str) -> str:
    genre = "web" if language in ("en", "zh") else "news"
    return (
        f'no spaCy model for the language "{language}" is installed; '
        f"get one with: python -m spacy download {language}_core_{genre}_sm"
    )


def tokenise(text: str, language: str) -> list[tuple[int, int]]:
    """The offsets of the text's tokens. White space is never a token, and no emoji or letter is divided."""
    with _turn:
        nlp = _tokeniser(language)
        by_rules = hasattr(nlp.tokenizer, "prefix_search")
        tokens: list[tuple[int, int]] = []
        position = 0
        for run in [*(_NOT_FOR_RULES.finditer(text) if by_rules else ()), None]:
            words = nlp.tokenizer(text[position : run.start() if run else None])
            tokens += [(position + w.idx, position + w.idx + len(w)) for w in words if not w.text.isspace()]
            if run:
                tokens.append(run.span())
                position = run.end()
        if len(nlp.vocab) > _MOST_WORDS_KEPT:
            _tokeniser.cache_clear()
    return tokens if text.isascii() else _whole_graphemes(text, tokens)


def _whole_graphemes(text: str, tokens: list[tuple[int, int]]) -> list[tuple[int, int]]:
    starts = {grapheme.start() for grapheme in regex.finditer(r"\X", text)}
    whole: list[tuple[int, int]] = []
    for start, end in tokens:
        joins = whole and whole[-1][1] == start and start not in starts
        whole.append((whole.pop()[0] if joins else start, end))
    return whole


def with_parses(sentences: Iterable[Sentence], language: str) -> Iterator[Sentence]:
    """The same sentences, each given a parse of its own tokens if it has none and a model is installed."""
    model = installed_model(language)
    for batch in batched(sentences, _BATCH):
        unparsed = [sentence for sentence in batch if sentence.parse is None]
        if model and unparsed:
            for sentence, analysis in zip(unparsed, analyse(unparsed, model), strict=True):
                sentence.parse = analysis.parse
        yield from batch


def require_parses(sentences: Iterable[Sentence], language: str, needed_by: str) -> Iterator[Sentence]:
    for sentence in with_parses(sentences, language):
        if sentence.parse is None:
            raise InputError(f"{needed_by} needs a parse, but {how_to_install(language)}")
        yield sentence


def analyse(sentences: Sequence[Sentence], model: str) -> list[Analysis]:
    """Run an installed pipeline on the sentences' own tokens, making one tree of each."""
    from spacy.tokens import Doc

    def as_one_tree(sentence: Sentence) -> Doc:
        starts: list[bool | int | None] = [index == 0 for index in range(len(sentence.tokens))]
        return Doc(nlp.vocab, words=sentence.tokens, spaces=sentence.spaces, sent_starts=starts)

    parser = f"{model} {version(model)}"
    with _turn:
        nlp = _pipeline(model)
        # The zone forgets new words afterwards; otherwise the vocabulary grows with the corpus.
        with nlp.memory_zone():
            docs = nlp.pipe(map(as_one_tree, sentences))
            return [Analysis(_parse_of(doc, parser), doc.tensor) for doc in docs]


def _parse_of(doc: "Doc", parser: str) -> Parse:
    return Parse(
        heads=[ROOT if token.head.i == token.i else token.head.i for token in doc],
        deps=[token.dep_ for token in doc],
        pos=[token.pos_ for token in doc],
        tags=[token.tag_ for token in doc],
        parser=parser,
    )


@cache
def _pipeline(model: str) -> "Language":
    import spacy

    return spacy.load(model, exclude=["ner", "lemmatizer"])


@cache
def _tokeniser(language: str) -> "Language":
    import spacy

    check_language(language)
    try:
        return spacy.blank(language)
    except ImportError as error:
        if "[E048]" in str(error):
            raise InputError(
                f'spaCy has no tokeniser for the language "{language}"; "xx" is its general one'
            ) from None
        cause = f'the tokeniser for "{language}" needs another package, or else use "xx": {error}'
        raise InputError(cause) from None
