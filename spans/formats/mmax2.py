"""MMAX2, as ARRAU uses it: NAME.mmax names a file of words, and each level of markables has a file."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import PureWindowsPath
from xml.sax.saxutils import escape

from spans.formats import markup
from spans.formats.source import Source
from spans.formats.standoff import Words, to_sentences
from spans.formats.writing import FileStems, Request
from spans.segmentation import split_paragraph
from spans.sentence import Document, Sentence

_MENTION_LEVELS = ("coref", "coreference", "markable", "phrase", "primmark")
_SENTENCE_LEVELS = ("sentence", "sentences")

_STYLE = (
    markup.DECLARATION
    + """<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
  xmlns:mmax="org.eml.MMAX2.discourse.MMAX2DiscourseLoader">
<xsl:output method="text"/>
<xsl:strip-space elements="*"/>
<xsl:template match="word">
<xsl:value-of select="mmax:registerDiscourseElement(@id)"/>
{}</xsl:template>
</xsl:stylesheet>
"""
)
_SHOW_THE_WORD = """<xsl:value-of select="mmax:setDiscourseElementStart()"/>
<xsl:apply-templates/>
<xsl:value-of select="mmax:setDiscourseElementEnd()"/>
<xsl:text> </xsl:text>
"""
_COMMON_FILES = {
    "common_paths.xml": markup.DECLARATION
    + """<common_paths>
<basedata_path>Basedata/</basedata_path>
<markable_path>Markables/</markable_path>
<scheme_path>Schemes/</scheme_path>
<style_path>Styles/</style_path>
<customization_path>Schemes/</customization_path>
<views><stylesheet>default.xsl</stylesheet></views>
<annotations>
<level name="markable" schemefile="scheme.xml" customization_file="look.xml">$_markable_level.xml</level>
<level name="sentence" schemefile="scheme.xml" customization_file="look.xml">$_sentence_level.xml</level>
</annotations>
</common_paths>
""",
    "Basedata/words.dtd": "<!ELEMENT words (word*)>\n<!ELEMENT word (#PCDATA)>\n"
    "<!ATTLIST word id ID #REQUIRED>\n",
    "Markables/markables.dtd": "<!ELEMENT markables (markable*)>\n<!ATTLIST markable id ID #REQUIRED>\n",
    "Schemes/scheme.xml": markup.DECLARATION
    + """<annotationscheme>
<attribute id="label" name="label" type="freetext"><value id="label_value" name="label"/></attribute>
</annotationscheme>
""",
    "Schemes/look.xml": markup.DECLARATION + "<customization/>\n",
    "Styles/default.xsl": _STYLE.format(_SHOW_THE_WORD),
    # MMAX2's API loads the style of this name, to number the words when there is no display.
    "Styles/generic_nongui_style.xsl": _STYLE.format(""),
}


def read(source: Source) -> Iterator[Sentence]:
    words, token_ranges = _words(source)
    levels = _levels(source)
    file = _mention_level(source, levels)
    gold = []
    for parts, label, line in _markables(file, token_ranges) if file else ():
        if len(parts) > 1:
            source.notice("each part of a discontinuous span is kept as a span of its own")
        gold += [words.mark(first, last, label, line) for first, last in parts]
    sentence_level = next((levels[name] for name in _SENTENCE_LEVELS if name in levels), None)
    for parts, _, _ in _markables(sentence_level, token_ranges) if sentence_level else ():
        words.end_sentence(after=parts[0][0])
        words.end_sentence(after=parts[-1][1] + 1)
    marked = words.marked(source.stem, gold or None, 0)
    if not sentence_level:
        marked.sentences = list(split_paragraph(marked.text, words.offsets))
    return to_sentences(file or source, [marked])


def files_of(source: Source) -> list[Source]:
    """The files that hold a project's data: its words and its levels. The .mmax file only names them."""
    return [_words_file(source), *(file for _, file in sorted(_levels(source).items()))]


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[tuple[str, str]]:
    stems = FileStems()
    for document in Document.group(sentences):
        stem = stems.of(document.name)
        tokens = [token for sentence in document.sentences for token in request.bare_tokens(sentence)]
        bases = accumulate((len(sentence.tokens) for sentence in document.sentences), initial=0)
        levels: dict[str, list[tuple[int, int, str]]] = {"markable": [], "sentence": []}
        for sentence, base in zip(document.sentences, bases, strict=False):
            levels["markable"] += [(base + a, base + b, label) for a, b, label in request.spans_of(sentence)]
            levels["sentence"].append((base, base + len(sentence.tokens), ""))
        project = f"<words>{stem}_words.xml</words>\n<keyactions></keyactions>\n<gestures></gestures>\n"
        yield f"{stem}.mmax", f"{markup.DECLARATION}<mmax_project>\n{project}</mmax_project>\n"
        lines = (f'<word id="word_{n}">{escape(token)}</word>' for n, token in enumerate(tokens, start=1))
        yield f"Basedata/{stem}_words.xml", _file("words", "", lines)
        for level, spans in levels.items():
            lines = (_markable(level, number, *span) for number, span in enumerate(spans))
            namespace = f' xmlns="www.eml.org/NameSpaces/{level}"'
            yield f"Markables/{stem}_{level}_level.xml", _file("markables", namespace, lines)
    yield from _COMMON_FILES.items()


def _file(root: str, attributes: str, lines: Iterable[str]) -> str:
    body = "".join(f"{line}\n" for line in lines)
    doctype = f'<!DOCTYPE {root} SYSTEM "{root}.dtd">'
    return f"{markup.DECLARATION}{doctype}\n<{root}{attributes}>\n{body}</{root}>\n"


def _markable(level: str, number: int, start: int, end: int, label: str) -> str:
    span = f"word_{end}" if end - start == 1 else f"word_{start + 1}..word_{end}"
    labelled = markup.attribute("label", label)
    return f'<markable id="markable_{number}" span="{span}" mmax_level="{level}"{labelled}/>'


def _contents(source: Source, element: str) -> Iterator[tuple[dict[str, str], str, int]]:
    """Yield the attributes, text and line number of each element with this name."""
    attributes, text = dict[str, str](), ""
    for event in markup.events(source):
        if event.kind == "text":
            text += event.value
        elif event.value == element and event.kind == "start":
            attributes, text = event.attributes, ""
        elif event.value == element:
            yield attributes, text.strip(), event.line


def _words_file(source: Source) -> Source:
    # Ignore the folder in the path, so that a project cannot point at files elsewhere.
    name = PureWindowsPath(next((text for _, text, _ in _contents(source, "words")), "")).name
    if name not in source.nearby():
        raise source.error(f'its file of words, "{name}", is missing; give the whole folder or a zip of it')
    return source.beside(source.nearby()[name])


def _words(source: Source) -> tuple[Words, dict[str, tuple[int, int]]]:
    """Read the words, and map each word id to its token range, which is empty for a word without text."""
    words, token_ranges = Words(), {}
    for attributes, text, _ in _contents(_words_file(source), "word"):
        first = len(words.offsets)
        if text:
            words.add(text)
        token_ranges[attributes.get("id", "")] = (first, len(words.offsets))
    return words, token_ranges


def _levels(source: Source) -> dict[str, Source]:
    prefix, nearby = f"{source.path.stem}_", source.nearby()
    levels = {}
    for name in [name for name in nearby if name.startswith(prefix) and name.endswith(".xml")]:
        level = re.sub(r"(_level)?\.xml$", "", name.removeprefix(prefix))
        # story_2_coref_level.xml belongs to story_2.mmax, if there is one.
        owners = (f"{prefix}{level[: cut.start()]}.mmax" for cut in re.finditer("_", level))
        if level != "words" and not any(owner in nearby for owner in owners):
            levels[level] = source.beside(nearby[name])
    return levels


def _mention_level(source: Source, levels: dict[str, Source]) -> Source | None:
    others = sorted(levels.keys() - set(_SENTENCE_LEVELS))
    usual = [name for name in _MENTION_LEVELS if name in levels] or (others if len(others) == 1 else [])
    chosen = source.level or next(iter(usual), None)
    if chosen in levels:
        if len(others) > 1 and not source.level:
            source.notice(f"the level {chosen} is read, out of {', '.join(others)}; see --level")
        return levels[chosen]
    if others or source.level:
        names = ", ".join(sorted(levels))
        raise source.error(f"say with --level which holds the spans; the levels are {names}")
    return None


def _markables(
    source: Source, token_ranges: dict[str, tuple[int, int]]
) -> Iterator[tuple[list[tuple[int, int]], str, int]]:
    """Yield each markable's contiguous parts as (first token, last token), with its label and line."""
    for attributes, _, line in _contents(source, "markable"):
        parts: list[tuple[int, int]] = []
        for fragment in attributes.get("span", "").split(","):
            ids = [word.strip() for word in fragment.split("..")]
            if unknown := [word for word in ids if word not in token_ranges]:
                raise source.error(f'the span names the word "{unknown[0]}", which does not exist', line)
            first, last = token_ranges[ids[0]][0], token_ranges[ids[-1]][1] - 1
            if last < first - 1:
                raise source.error(f"the span {fragment} ends before it starts", line)
            if parts and parts[-1][1] + 1 == first:
                first = parts.pop()[0]
            parts += [(first, last)] * (first <= last)
        if parts:
            yield parts, attributes.get("label", ""), line
        else:
            source.notice("a markable with no words is left out", line)
