"""Read each record by its mapping. The rows of a file that has a token a row are joined into sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from spans.errors import InputError
from spans.formats import names, tags
from spans.formats.mapped.mapping import Mapping
from spans.formats.mapped.sample import as_list, flattened, tag_cell, tag_cells
from spans.formats.mapped.values import Answers, Found, SpanFinder, annotator_name, whole_number
from spans.formats.records import Cells, Record, column_name
from spans.formats.source import Source, parse_fields
from spans.formats.tags import Style
from spans.span import Span

_LEFT_OUT = "an answer that was rejected or skipped is left out, and its text kept"
_UNSEEN = frozenset({"default", "pending"})


@dataclass
class Entry:
    """One record: a text, and what is said of it. `answers` and `tagged` lack whoever gave no answer."""

    line: int
    doc: str = ""
    sentence: str = ""
    text: str | None = None
    tokens: list[str] | None = None
    spaces: list[Any] | None = None
    answers: Answers = field(default_factory=dict)
    tagged: dict[str, list[Span]] = field(default_factory=dict)
    meta: Record = field(default_factory=dict)

    @property
    def words(self) -> str:
        return " ".join(self.tokens or ()) if self.text is None else self.text

    @property
    def annotators(self) -> list[str]:
        return list({**self.answers, **self.tagged})


class Entries:
    def __init__(self, source: Source, mapping: Mapping) -> None:
        self._source, self._mapping = source, mapping
        chosen = parse_fields(source.fields)
        self._finders = {name: SpanFinder(name, chosen) for name in mapping.all("spans")}
        self._tag_names = [name.strip() for name in (source.tag_names or "").split(",") if name.strip()]
        self._named_style = tags.style_of(self._tag_names, may_be_bare=True) or Style.BARE
        self._used = {name for chosen in mapping.roles.values() for name in chosen} | {"relations"}
        self._used |= {name.partition(".")[0] for name in self._used}
        self._used |= {"spaces"} if mapping.of("tokens") else set()

    def read(self, rows: Iterable[tuple[int, Record]]) -> Iterator[Entry]:
        before = None
        if self._mapping.has_token_rows:
            rows = self._sentences(rows)
        for line, record in rows:
            if not record and isinstance(record, Cells):
                continue
            try:
                entry = self._entry(line, record, before)
            except InputError as error:
                raise self._source.error(error, line) from None
            yield (before := entry)

    def _sentences(self, rows: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
        """A record with lists of tokens and tags for each sentence, or for each annotator of it."""
        mapping = self._mapping
        listed = [mapping.of("tokens"), *mapping.all("tags")]
        for place, group in groupby(self._placed(rows), key=lambda each: each[0]):
            records: dict[object, tuple[int, Record]] = {}
            for _, line, row in group:
                who = row.get(mapping.of("annotator"))
                if who not in records:
                    kept = {name: row.get(name) for name in [mapping.of("annotator"), *mapping.all("status")]}
                    kept |= {mapping.of("document"): place[0], mapping.of("sentence"): place[1], "": None}
                    records[who] = line, kept | {name: [] for name in listed}
                for name in listed:
                    records[who][1][name].append(row.get(name))
                for name in mapping.all("tags"):
                    if (style := mapping.styles[name]) and not tags.parse(
                        cell := tag_cell(row.get(name)), style
                    ):
                        raise self._source.error(_not_a_tag(cell, name), line)
            yield from records.values()

    def _placed(
        self, rows: Iterable[tuple[int, Record]]
    ) -> Iterator[tuple[tuple[str, str, int], int, Record]]:
        """Each row with its document, sentence and count of blank rows. A blank cell means "as above"."""
        doc, sentence, blanks, who = "", "", 0, None
        document, number, annotator = map(self._mapping.of, ("document", "sentence", "annotator"))
        for line, record in rows:
            if not (row := flattened(record)):
                blanks += not number
                continue
            doc, sentence = tag_cell(row.get(document)) or doc, tag_cell(row.get(number)) or sentence
            who = row[annotator] if tag_cell(row.get(annotator)) else who
            yield (doc, sentence, blanks), line, {**row, annotator: who}

    def _entry(self, line: int, record: Record, before: Entry | None) -> Entry:
        mapping, row = self._mapping, flattened(record)
        entry = Entry(line, self._cell(row, "document"), self._cell(row, "sentence"))
        self._read_text(entry, row)
        is_span = self._cell(row, "start") or self._cell(row, "quote")
        if before and is_span and not entry.words and entry.doc in ("", before.doc):  # Merged cells.
            entry.text, entry.doc, entry.sentence = before.text, before.doc, before.sentence
        is_table = isinstance(record, Cells)
        entry.meta = {
            column_name(name) if is_table else name: value
            for name, value in record.items()
            if value and name and name not in self._used
        }
        statuses = {str(row.get(name)).strip().lower() for name in mapping.all("status")}
        if any(names.is_refused(name, row.get(name)) for name in mapping.all("status")):
            if str(row.get("annotated")).lower() != "false":
                self._source.notice(_LEFT_OUT, line)
            return entry
        field = mapping.of("annotator")
        who = annotator_name(row.get(field), "" if is_table else field) if field else ""
        self._read_spans(entry, row, who)
        self._read_tags(entry, row, who)
        if statuses & _UNSEEN and not any([*entry.answers.values(), *entry.tagged.values()]):
            entry.answers, entry.tagged = {}, {}
        return entry

    def _cell(self, row: Record, role: str) -> str:
        return tag_cell(row.get(name)) if (name := self._mapping.of(role)) else ""

    def _read_text(self, entry: Entry, row: Record) -> None:
        text, tokens = self._mapping.of("text"), self._mapping.of("tokens")
        if text and row.get(text) is not None:
            if not isinstance(row[text], str):
                raise InputError(f'"{text}" must be a string')
            entry.text = row[text]
        if tokens and row.get(tokens) not in (None, ""):
            listed = as_list(row[tokens])
            listed = str(row[tokens]).split() if listed is None else listed
            entry.tokens = [_token(each, entry.text, tokens) for each in listed]
            entry.spaces = as_list(row.get("spaces"))
        if entry.text is None and entry.tokens is None and not (text in row or tokens in row):
            raise InputError(f'this record has no "{text or tokens}"')

    def _read_spans(self, entry: Entry, row: Record, who: str) -> None:
        mapping = self._mapping
        for name, finder in self._finders.items():
            is_own = name in mapping.own_fields
            value = row.get(name, None if is_own else [])
            if value is None or (is_own and value == ""):
                continue
            if (
                isinstance(value, str)
                and value.strip()[:1] not in "[{`"
                and value.strip().lower() not in ("nan", "none", "null")
            ):
                self._source.notice(
                    f'the field "{name}" has a label for a whole text, which is not read', entry.line
                )
                continue
            for annotator, spans in (finder.answers(value, entry.words) or {"": []}).items():
                entry.answers.setdefault(name if is_own else annotator or who, []).extend(spans)
            if finder.met_refusal:
                self._source.notice(_LEFT_OUT, entry.line)
            if finder.met_score:
                self._source.notice(
                    "spans with a score may be a model's guesses; to import them as such, use --as-detector",
                    entry.line,
                )
        if len(entry.answers) > 1 and entry.answers.get("") == []:
            del entry.answers[""]
        if mapping.has_span_rows:
            entry.answers.setdefault(who, []).extend(self._span_of_row(row))

    def _span_of_row(self, row: Record) -> list[Found]:
        start, end, label = (self._cell(row, role) for role in ("start", "end", "label"))
        quote = str(row.get(self._mapping.of("quote")) or "") if self._mapping.of("quote") else ""
        if not start and not end:
            return [Found(None, label, quote)] if quote.strip() else []
        first, last = whole_number(start), whole_number(end)
        if first is None or last is None:
            raise InputError(f'"{start}" and "{end}" are not the start and end of a span')
        return [Found((first, last), label, quote or None)]

    def _read_tags(self, entry: Entry, row: Record, who: str) -> None:
        for name in self._mapping.all("tags"):
            cells, style = tag_cells(row.get(name)), self._mapping.styles[name]
            is_own = name in self._mapping.own_fields
            if not cells or (is_own and not any(cells)):
                continue
            if entry.tokens is None:
                is_by_character = len(entry.words.split()) != len(cells) == len(entry.words)
                entry.tokens = list(entry.words) if is_by_character else entry.words.split()
            if len(cells) != len(entry.tokens):
                raise InputError(f'"{name}" has {len(cells)} tags for {len(entry.tokens)} tokens')
            if style is None:
                cells, style = [self._tag_named(cell, name) for cell in cells], self._named_style
            if bad := next((cell for cell in cells if not tags.parse(cell, style)), None):
                raise InputError(_not_a_tag(bad, name))
            entry.tagged.setdefault(name if is_own else who, []).extend(tags.decode(cells, style))

    def _tag_named(self, cell: str, field: str) -> str:
        if not self._tag_names:
            raise InputError(
                f'the tags in "{field}" are numbers, and the file does not say what they stand for; '
                "list their names in order with --tag-names, as in O,B-PER,I-PER"
            )
        number = whole_number(cell)
        if cell and (number is None or not 0 <= number < len(self._tag_names)):
            last = len(self._tag_names) - 1
            raise InputError(f'"{field}" has the tag {cell:.20}, but --tag-names names only 0 to {last}')
        return "O" if number is None else self._tag_names[number]


def _token(given: object, text: str | None, field: str) -> str:
    """A token is a string, or an object with its text or its offsets."""
    if isinstance(given, dict):
        named = names.usual("text", given) or names.usual("tokens", given)
        start, end = given.get("start"), given.get("end")
        if named:
            given = given[named[0]]
        elif text is not None and type(start) is int and type(end) is int:
            given = text[start:end]
    if isinstance(given, list | dict):
        raise InputError(f'"{field}" must be a list of strings')
    return "" if given is None else str(given)


def _not_a_tag(cell: str, field: str) -> str:
    return f'"{cell:.40}" in "{field}" is not a tag like the others, such as B-PER or O'
