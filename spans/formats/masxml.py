"""MAS-XML, as Phrase Detectives uses it: words in <W>, mentions in <ne>, sentences in <s>."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from spans.formats import markup
from spans.formats.source import Source
from spans.formats.standoff import Mark, Words, to_sentences
from spans.formats.writing import FileStems, Request
from spans.language import tokenise
from spans.sentence import Document, Sentence
from spans.span import Span

# The scheme's attribute for a mention's ontological category.
_LABEL = "onto"


def read(source: Source) -> Iterator[Sentence]:
    words, gold, opened = Words(), list[Mark](), list[tuple[int, str, int]]()
    text, gap, in_header, sentences_open = "", " ", False, 0
    for kind, value, attributes, line in markup.events(source):
        if value in ("header", "PDante") and kind != "text":
            in_header = kind == "start"
        if in_header:
            continue
        if kind == "text":
            text += value
            continue
        # Text outside a <W> still has to be tokenised.
        is_word = kind == "end" and value == "W"
        bare = [] if is_word or not text.strip() else tokenise(text, source.language)
        for token in [text.strip()] if is_word and text.strip() else [text[a:b] for a, b in bare]:
            words.add(token, gap)
            gap = " "
        text = ""
        if value == "ne" and kind == "start":
            opened.append((len(words.offsets), attributes.get(_LABEL, ""), line))
        elif value == "ne":
            first, label, at = opened.pop()
            if first < len(words.offsets):
                gold.append(words.mark(first, len(words.offsets) - 1, label, at))
            else:
                source.notice("a mention with no words is left out", at)
        elif value in ("s", "p"):
            sentences_open += (1 if kind == "start" else -1) * (value == "s")
            if sentences_open == (kind == "start" and value == "s"):
                words.end_sentence()
            gap = "\n\n" if value == "p" else gap
    return to_sentences(source, [words.marked(source.stem.removesuffix("-masxml"), gold or None, 1)])


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[tuple[str, str]]:
    stems = FileStems()
    for document in Document.group(sentences):
        body, paragraphs = ['<p id="p1">\n'], 1
        for number, sentence in enumerate(document.sentences, start=1):
            body.append(f'<s id="s{number}">{_elements(sentence, number, request)}</s>\n')
            if sentence.text.count("\n", sentence.offsets[-1][1]) > 1 and number < len(document.sentences):
                body.append(f'</p>\n<p id="p{(paragraphs := paragraphs + 1)}">\n')
        section = f"<section>\n{''.join(body)}</p>\n</section>"
        text = f"{markup.DECLARATION}<gnomedoc>\n<body>\n{section}\n</body>\n</gnomedoc>\n"
        yield f"{stems.of(document.name)}.xml", text


def _elements(sentence: Sentence, number: int, request: Request) -> str:
    kept: list[Span] = []
    for span in request.spans_of(sentence):
        if other := next((other for other in kept if other.crosses(span)), None):
            pair = f'"{sentence.text_of(span)}" against "{sentence.text_of(other)}"'
            request.note_loss("cannot hold spans that cross, so the later is left out", sentence, pair)
        else:
            kept.append(span)
    words = [f"<W>{escape(token)}</W>" for token in request.bare_tokens(sentence)]
    for index, span in reversed(list(enumerate(kept, start=1))):
        label = markup.attribute(_LABEL, span.label)
        words[span.start] = f'<ne id="ne{number}-{index}"{label}>{words[span.start]}'
        words[span.end - 1] += "</ne>"
    return " ".join(words)
