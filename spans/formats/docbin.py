"""spaCy's DocBin. Its span categorizer trains on the span group "sc", and its entity recognizer on `ents`."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from spans.formats import limits
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import USUAL_LABEL, Request
from spans.parse import ROOT, Parse
from spans.segmentation import split_paragraph
from spans.sentence import Document, Sentence
from spans.span import ScoredSpans

ZLIB_HEADERS = (b"x\x01", b"x\x9c", b"x\xda")

_GROUP, _ENTITIES, _NAME = "sc", "ents", "doc"
# spaCy cannot train on an empty label. This key of `user_data` lists the spans of "sc" that we had to label.
_UNLABELLED = "unlabelled"


def read(source: Source) -> Iterator[Sentence]:
    names = DocumentNames(source)
    for doc in _docs(source):
        marked = Marked(names.next(doc.user_data.get(_NAME), 0), doc.text, gold=_marks(source, doc))
        words = {token.idx: token for token in doc if token.text.strip()}
        offsets = [(start, start + len(token)) for start, token in words.items()]
        if doc.has_annotation("SENT_START") and len(doc) > 1:
            given = ([(t.idx, t.idx + len(t)) for t in sentence if t.text.strip()] for sentence in doc.sents)
            marked.sentences = list(filter(None, given))
        else:
            marked.sentences = list(split_paragraph(doc.text, offsets))
        is_parsed, base = doc.has_annotation("DEP") and doc.has_annotation("POS"), 0
        for sentence in to_sentences(source, [marked]):
            tokens = [words.get(base + start) for start, _ in sentence.offsets]
            if is_parsed and [token and token.text for token in tokens] == sentence.tokens:
                sentence.parse = _parse(tokens)
            base += len(sentence.text)
            yield sentence


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[bytes]:
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    vocabulary, stored = Vocab(), DocBin(store_user_data=True)
    for document in Document.group(sentences):
        words = [word for sentence in document.sentences for word in _words(sentence)]
        texts, spaces, starts, _ = map(list, zip(*words, strict=True))
        syntax = _syntax(document, [index for index, word in enumerate(words) if word[3]], len(words))
        structure = syntax or {"sent_starts": starts}
        doc: Any = Doc(vocabulary, texts, spaces, **structure, user_data={_NAME: document.name})
        layers = [request.spans_of(sentence) for sentence in document.sentences]
        if any(request.layer_of(sentence) is not None for sentence in document.sentences):
            _add_spans(doc, document, layers, request)
        stored.add(doc)
    yield stored.to_bytes()


def _add_spans(doc: Any, document: Document, layers: list[ScoredSpans], request: Request) -> None:
    from spacy.util import filter_spans

    marks = request.marks(document.sentences, layers)
    doc.spans[_GROUP] = [doc.char_span(mark.start, mark.end, mark.label or USUAL_LABEL) for mark in marks]
    if unlabelled := [index for index, mark in enumerate(marks) if not mark.label]:
        doc.user_data[_UNLABELLED] = unlabelled
    in_group, entities, unknown, base = iter(doc.spans[_GROUP]), [], [], 0
    for sentence, spans in zip(document.sentences, layers, strict=True):
        placed = dict(zip(spans, in_group, strict=False))
        entities += [_trimmed(placed[span]) for span in request.outermost(spans, sentence, _ENTITIES, _GROUP)]
        if request.layer_of(sentence) is None:
            unknown.append(doc.char_span(base, base + len(sentence.text), alignment_mode="contract"))
        base += len(sentence.text)
    # Two spans still overlap if each has a part of one contraction.
    doc.set_ents(filter_spans(filter(None, entities)), missing=unknown, default="outside")


def _trimmed(span: Any) -> Any:
    """spaCy refuses to train on an entity that starts or ends with white space."""
    from spacy.tokens import Span

    words = [token.i for token in span if token.text.strip()]
    return Span(span.doc, words[0], words[-1] + 1, span.label_) if words else None


def _words(sentence: Sentence) -> list[tuple[str, bool, bool, bool]]:
    """Rows of (text, space follows, starts the sentence, is a word). Extra white space is a non-word."""
    ranges = [pair for pair, _ in groupby(sentence.offsets)]
    words = [(sentence.text[: ranges[0][0]], False, False)]
    next_starts = [*(start for start, _ in ranges[1:]), len(sentence.text)]
    for (start, end), following in zip(ranges, next_starts, strict=True):
        gap = sentence.text[end:following]
        words += [(sentence.text[start:end], gap[:1] == " ", True), (gap.removeprefix(" "), False, False)]
    words = [word for word in words if word[0]]
    return [(text, space, index == 0, is_word) for index, (text, space, is_word) in enumerate(words)]


def _syntax(document: Document, word_indices: list[int], length: int) -> dict[str, Any]:
    """`Doc` arguments for the parses. Empty unless each sentence is one tree, as spaCy splits by tree."""
    from spacy.parts_of_speech import IDS

    parses = [sentence.parse for sentence in document.sentences if sentence.parse]
    if len(parses) != len(document.sentences) or sum(len(p.heads) for p in parses) != len(word_indices):
        return {}
    if any(parse.heads.count(ROOT) > 1 or not set(parse.pos) <= IDS.keys() for parse in parses):
        return {}
    # A white space token is attached to the token before it.
    heads = [index - 1 if index else 1 for index in range(length)]
    deps, pos, base = ["dep"] * length, ["SPACE"] * length, 0
    for parse in parses:
        for token, head in enumerate(parse.heads):
            index = word_indices[base + token]
            heads[index] = index if head == ROOT else word_indices[base + head]
            deps[index], pos[index] = "ROOT" if head == ROOT else parse.deps[token], parse.pos[token]
        base += len(parse.heads)
    return {"heads": heads, "deps": deps, "pos": pos}


def _docs(source: Source) -> Iterator[Any]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with source.open() as file:
        packed = file.read()
    limit = min(limits.DOCBIN_BYTES, limits.PACKING_ALLOWANCE + limits.PACKING_RATIO * len(packed))
    try:
        unpacker, size, rest = zlib.decompressobj(), 0, packed
        while size <= limit and (piece := unpacker.decompress(rest, 1 << 24)):
            size, rest = size + len(piece), unpacker.unconsumed_tail
        if size <= limit:
            yield from DocBin(store_user_data=True).from_bytes(packed).get_docs(Vocab())
    except (zlib.error, ValueError, KeyError, TypeError, IndexError, AssertionError):
        raise source.error("this is not a spaCy DocBin, or it is damaged") from None
    if size > limit:
        allowed = limits.in_words(limit)
        raise source.error(f"this DocBin unpacks to more than its limit of {allowed}; split it")


def _marks(source: Source, doc: Any) -> list[Mark] | None:
    if "\0" in doc.text:
        raise source.error("a text holds a NUL character")
    groups = {name: list(group) for name, group in doc.spans.items()}
    if doc.ents or (doc.has_annotation("ENT_IOB") and not groups):
        groups[_ENTITIES] = list(doc.ents)
    # Without --level or an "sc" group, read every group: coreference data has one per entity.
    chosen = [source.level] if source.level else [_GROUP] if _GROUP in groups else list(groups)
    spans = [span for name in chosen for span in groups.get(name, ())]
    marks = [Mark(span.start_char, span.end_char, span.label_) for span in spans]
    read = set(marks)
    for name in groups.keys() - set(chosen):
        if not read.issuperset(Mark(span.start_char, span.end_char, span.label_) for span in groups[name]):
            source.notice(f'the span group "{name}" is not read; see --level')
    if chosen == [_GROUP] and isinstance(listed := doc.user_data.get(_UNLABELLED), list | tuple):
        for index in (each for each in listed if type(each) is int and 0 <= each < len(marks)):
            if marks[index].label == USUAL_LABEL:
                marks[index] = marks[index]._replace(label="")
    return marks if groups.keys() & set(chosen) else None


def _parse(tokens: list[Any]) -> Parse:
    index_of = {token.i: index for index, token in enumerate(tokens)}
    heads = [ROOT if token.head.i == token.i else index_of.get(token.head.i, ROOT) for token in tokens]
    tags = [token.tag_ for token in tokens]
    return Parse(heads, [t.dep_ for t in tokens], [t.pos_ for t in tokens], tags if any(tags) else [])
