"""Tokenisation and parsing with spaCy, which is imported on first use."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import entry_points, version
from itertools import accumulate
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

_CHUNK_SIZE = 128
_SAMPLE_SENTENCES = 500
_COMMON_ENGLISH = frozenset(
    {"the", "of", "and", "to", "that", "is", "it", "for", "with", "this", "his", "her", "she", "he", "they"}
    | {"you", "are", "were", "from", "by", "at", "not", "have", "has", "had", "be", "we", "their", "its"}
)
# These bypass spaCy's rules, which would make a Chinese paragraph one token and take minutes on a huge word.
_HAN_AND_KANA = "\u3001-\u312f\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff！（），：；？［］～"
_STANDALONE_TOKEN = re.compile(rf"[{_HAN_AND_KANA}]|[^\s{_HAN_AND_KANA}]{{300,}}")
# A tokeniser caches every word it sees, so it is replaced at this size to bound memory.
_MAX_VOCABULARY = 200_000
_MODEL_SIZES = ("lg", "md", "sm", "trf")
# The languages for which spaCy 3.8 publishes a pipeline with a parser. Its two for "xx" have none.
_PUBLISHED = frozenset(
    {"ca", "da", "de", "el", "en", "es", "fi", "fr", "hr", "it", "ja", "ko"}
    | {"lt", "mk", "nb", "nl", "pl", "pt", "ro", "ru", "sl", "sv", "uk", "zh"}
)
# A spaCy pipeline changes its vocabulary as it runs, so only one thread may use it at a time.
_spacy_lock = threading.Lock()


class Analysis(NamedTuple):
    parse: Parse
    vectors: Any  # The pipeline's contextual vector for each token, as an array.


def check_language(language: str) -> None:
    """Raise `InputError` unless this has the form of a language code."""
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f'"{language}" is not a language code; use two or three letters, such as en or fr')


def cannot_be_english(tokens: Sequence[str]) -> bool:
    """Whether the tokens are clearly not English. A short or ambiguous sample counts as English."""
    words = [token.lower() for token in tokens if token.isalpha()]
    if 2 * sum(not word.isascii() and max(word) > "\u024f" for word in words) > len(words):
        return True
    return len(words) >= 60 and sum(word in _COMMON_ENGLISH for word in words) < len(words) / 50


def opens_in_another_language(sentences: Sequence[Sentence]) -> bool:
    return cannot_be_english(
        [token for sentence in sentences[:_SAMPLE_SENTENCES] for token in sentence.tokens]
    )


def of_text(sentences: Sequence[Sentence], given: str) -> str:
    """The language given, unless that is the default, English, and the text plainly is not."""
    return UNKNOWN if given == "en" and opens_in_another_language(sentences) else given


def with_fitting_parses(sentences: list[Sentence], language: str) -> list[Sentence]:
    """Like `with_parses`, but skip text that is clearly not English, as "en" may be just the default."""
    if language == "en" and opens_in_another_language(sentences):
        return sentences
    return list(with_parses(sentences, language))


def installed_model(language: str) -> str | None:
    """The name of an installed spaCy pipeline that parses the language."""
    installed = entry_points(group="spacy_models").names
    wanted = (
        f"{parser_prefix(language)}{genre}_{size}" for size in _MODEL_SIZES for genre in ("web", "news")
    )
    return next((name for name in wanted if name in installed), None)


def parser_prefix(language: str) -> str:
    """How `Parse.parser` begins when one of the language's spaCy pipelines made the parse."""
    return f"{language}_core_"


def how_to_install(language: str) -> str:
    """Why there is no parser for the language, and what to do about it."""
    if language == UNKNOWN:
        return f'no spaCy model parses text of an unknown language ("{UNKNOWN}"); set the real language'
    if language not in _PUBLISHED:
        return (
            f'spaCy publishes no model for the language "{language}"; '
            "the only parses are those that come in files, such as CoNLL-U"
        )
    genre = "web" if language in ("en", "zh") else "news"
    return (
        f'no spaCy model for the language "{language}" is installed; '
        f"get one with: python -m spacy download {language}_core_{genre}_sm"
    )


def tokenise(text: str, language: str) -> list[tuple[int, int]]:
    """The offsets of the text's tokens. White space is never a token, and no grapheme cluster is split."""
    if unicodedata.is_normalized("NFC", text):
        return _tokenise_composed(text, language)
    # spaCy's rules know accented letters only in their composed form.
    graphemes = regex.findall(r"\X", text)
    composed = [unicodedata.normalize("NFC", grapheme) for grapheme in graphemes]
    starts = accumulate(map(len, graphemes), initial=0)
    # For each composed character, where its grapheme starts in the text.
    original = [start for start, each in zip(starts, [*composed, " "], strict=True) for _ in each]
    tokens = _tokenise_composed("".join(composed), language)
    return [(original[start], original[end]) for start, end in tokens if original[start] < original[end]]


def _tokenise_composed(text: str, language: str) -> list[tuple[int, int]]:
    with _spacy_lock:
        nlp = _tokeniser(language)
        by_rules = hasattr(nlp.tokenizer, "prefix_search")
        tokens: list[tuple[int, int]] = []
        position = 0
        for standalone in [*(_STANDALONE_TOKEN.finditer(text) if by_rules else ()), None]:
            words = nlp.tokenizer(text[position : standalone.start() if standalone else None])
            tokens += [(position + w.idx, position + w.idx + len(w)) for w in words if not w.text.isspace()]
            if standalone:
                tokens.append(standalone.span())
                position = standalone.end()
        if len(nlp.vocab) > _MAX_VOCABULARY:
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
    """Yield the sentences, parsing those that have no parse if a model for the language is installed."""
    model = installed_model(language)
    for chunk in batched(sentences, _CHUNK_SIZE):
        unparsed = [sentence for sentence in chunk if sentence.parse is None]
        if model and unparsed:
            for sentence, analysis in zip(unparsed, analyse(unparsed, model), strict=True):
                sentence.parse = analysis.parse
        yield from chunk


def require_parses(sentences: Iterable[Sentence], language: str, needed_by: str) -> Iterator[Sentence]:
    for sentence in with_parses(sentences, language):
        if sentence.parse is None:
            raise InputError(f"{needed_by} needs a parse, but {how_to_install(language)}")
        yield sentence


def analyse(sentences: Sequence[Sentence], model: str) -> list[Analysis]:
    """Run an installed pipeline on the existing tokens, forcing one tree per sentence."""
    from spacy.tokens import Doc

    def as_one_tree(sentence: Sentence) -> Doc:
        starts: list[bool | int | None] = [index == 0 for index in range(len(sentence.tokens))]
        return Doc(nlp.vocab, words=sentence.tokens, spaces=sentence.spaces, sent_starts=starts)

    parser = f"{model} {version(model)}"
    with _spacy_lock:
        nlp = _pipeline(model)
        # The memory zone frees new words on exit; otherwise the vocabulary grows with the corpus.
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
        # spaCy's Chinese tokeniser makes a token of every character, even within "iPhone" or "2024".
        return spacy.blank(UNKNOWN if language == "zh" else language)
    except ImportError as error:
        if "[E048]" in str(error):
            raise InputError(
                f'spaCy has no tokeniser for the language "{language}"; "xx" is its general one'
            ) from None
        cause = f'the tokeniser for "{language}" needs another package, or else use "xx": {error}'
        raise InputError(cause) from None
