"""Report what looks like spans, tags or structure when no reader has taken it."""

import re
from collections.abc import Mapping, Sequence

from spans.formats import names, tags
from spans.formats.records import structured
from spans.formats.source import Source
from spans.formats.standoff import Marked

_OFFSETS_IN_A_STRING = re.compile(r"\W*(\d+[-:, ]+\d+\W+[^\W\d]\w*|[^\W\d]\w*\W+\d+[-:, ]+\d+)\W*([;|,]|$)")
_UPLOADED_FILE = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://)\S+")
_ADDRESS = re.compile(r"(https?://|/)\S+")
_DEEPEST = 8
_IN_TEXT = {
    "HTML or XML markup": re.compile(r"<([A-Za-z][\w:-]{0,30})( [^<>]{0,200})?>[^<]{0,2000}</\1>|<br ?/?>"),
    "spans in brackets": re.compile(
        r"\[[^][\n]{1,100}\][({_/]?[A-Z_]{2,20}\b|\[[A-Z_]{3,20}[ :] ?[^][\n]*[a-z][^][\n]*\]"
        r"|\[[^][\n]{1,100}[|:] ?[A-Z_]{3,20} ?\]|\[[^][\n]{1,100}\](\([a-z_]{3,20}\)|\{\")"
    ),
    "tags joined to words": re.compile(r"(?<!\S)(\S{1,40}[/|_][A-Z][\w$-]{0,20} ){3}|\w[/|_][BI]-[A-Z]{2}"),
    "the times of subtitles": re.compile(r"\d:\d\d[:.,\d]{0,10} ?(-->|,) ?\d+:\d\d"),
    "bracketed parse trees": re.compile(r"\([A-Z]+ \([A-Z]+\$? "),
    "RTF markup": re.compile(r"\A\{\\rtf"),
}


def check_fields(source: Source, fields: Mapping[str, object], line: int, advice: str = "") -> None:
    """`advice` says how to have a field read. It may hold {role} and {name}."""
    for name, value in fields.items():
        if role := seeming_role(name, value):
            hint = advice and "; " + advice.format(role=role, name=name)
            source.notice(f'the field "{name}" seems to hold {role}, but is not read as such{hint}', line)


def seeming_role(name: str, value: object) -> str | None:
    """Either "spans" or "tags", if the value looks like those."""
    value = structured(value)
    if isinstance(value, str):
        if _OFFSETS_IN_A_STRING.match(value[:200]) and names.usual("spans", [name]):
            return "spans"
        value = value.split()
    elif isinstance(value, list) and len(value) > 1 and re.search("tags|labels|^ner$", names.key(name)):
        is_numbered = all(type(each) is int for each in value)
        if is_numbered or "O" in value:
            return "tags"
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        style = tags.style_of(value)
        is_tags = style and all(tags.parse(each, style) and each[:1].isupper() for each in value)
        return "tags" if style and is_tags and tags.labels_in(value, style) else None
    return "spans" if _holds_spans(value, 0) else None


def _holds_spans(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        has_offsets = names.usual("start", value) and (names.usual("end", value) or "length" in value)
        has_words = names.usual("quote", value) or names.usual("maybe quote", value)
        is_offset = has_offsets and type(value[names.usual("start", value)[0]]) in (int, list)
        if is_offset or (depth and has_words and names.usual("label", value)):
            return True
        value = list(value.values())
    elif isinstance(value, list) and depth and 2 <= len(value) <= 5:
        numbers = [each for each in value if type(each) is int]
        if len(numbers) == 2 and 0 <= numbers[0] <= numbers[1]:
            return True
    inner = value[:50] if isinstance(value, list) and depth < _DEEPEST else []
    return any(_holds_spans(each, depth + 1) for each in inner)


def check_prose(source: Source, opening: str, lines: Sequence[str]) -> None:
    """For a file that is about to be read as plain text."""
    for what, pattern in _IN_TEXT.items():
        if found := pattern.search(opening):
            line = opening.count("\n", 0, found.start()) + 1
            source.notice(f"the text seems to hold {what}, which is read as words", line, f'"{found[0]:.40}"')
            return
    in_columns = sum(
        "\t" in line.strip() or bool(re.fullmatch(r"\S+( +[A-Z\d_$.,:-]+)+\s*", line)) for line in lines
    )
    if len(lines) > 2 and in_columns > 0.8 * len(lines):
        source.notice(
            "the file seems to have columns, but none holds tags or is named text; all is read as words"
        )


def check_text(source: Source, marked: Marked, field: str) -> None:
    """Refuse a record that has the address of its text in place of the text, and notice one with markup."""
    text = marked.text.strip()
    if _ADDRESS.fullmatch(text) or _UPLOADED_FILE.fullmatch(text):
        marks = [mark for layer in marked.layers for mark in layer]
        # A text may be a link and nothing else, and then its one span is that link.
        is_elsewhere = any(text != marked.text[mark.start : mark.end] != mark.quote for mark in marks)
        if is_elsewhere or _UPLOADED_FILE.fullmatch(text):
            cause = f'"{field}" is the URL of a text, and not the text itself: {text:.80}'
            raise source.error(f"{cause}; put the text in its place", marked.line)
        source.notice(f'"{field}" is only a URL, which is read as the text and not fetched', marked.line)
    elif "<" in text and _IN_TEXT["HTML or XML markup"].search(text):
        source.notice(f'"{field}" seems to hold HTML or XML markup, which is read as words', marked.line)


def unusable_position(span: Mapping[str, object]) -> str | None:
    """Why a span of Label Studio's cannot be placed in a plain text, if that is so."""
    if "paragraphlabels" in span:
        return (
            "the spans are placed in a list of paragraphs, which is not read; export each paragraph as a text"
        )
    if "hypertextlabels" in span or "htmllabels" in span or str(span.get("start")).startswith("/"):
        return "the spans are placed by XPaths into HTML, which is not read; annotate the plain text"
    return None
