"""Decide which field of a file has which role, from the user's choices, the usual names and the values."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from spans.formats import names, tags, unread
from spans.formats.mapped.sample import Sample, as_list, is_nested, is_one_word, tag_cells
from spans.formats.mapped.values import SpanFinder, whole_number
from spans.formats.records import Record
from spans.formats.source import FIELD_ROLES, Source, parse_fields
from spans.formats.tags import Style

# Reads a file's records with their line numbers. A table's blank row is an empty record.
Rows = Callable[[Source], Iterator[tuple[int, Record]]]

_SPAN_PARTS = frozenset({"start", "end", "label", "quote"})
# These fields have offsets too, but are not annotations.
_STRUCTURE = ("tokens", "sents", "sentences", "offsets", "offsetmapping", "relations")


@dataclass
class Mapping:
    fields: list[str]
    roles: dict[str, list[str]] = field(default_factory=dict)
    own_fields: list[str] = field(default_factory=list)  # Of spans or tags, that are each one annotator's.
    styles: dict[str, Style | None] = field(default_factory=dict)  # Of the fields of tags. Numbers have none.
    has_token_rows: bool = False

    def of(self, role: str) -> str:
        """The role's first field, or "" if it has none."""
        return next(iter(self.all(role)), "")

    def all(self, role: str) -> list[str]:
        return self.roles.get(role, [])

    @property
    def has_span_rows(self) -> bool:
        return bool(self.of("start") or self.of("quote"))

    @property
    def free(self) -> list[str]:
        """The fields without a role."""
        used = {name for chosen in self.roles.values() for name in chosen}
        return [name for name in self.fields if name not in used]


def infer(source: Source, rows: Rows) -> Mapping:
    """The mapping, which may lack a text. A field that is not read but seems to hold spans gets a notice."""
    return _Inference(source, Sample(rows(source.quietly()))).mapping


class _Inference:
    def __init__(self, source: Source, sample: Sample) -> None:
        self._source, self._sample = source, sample
        self.mapping = mapping = Mapping(sample.fields)
        self._chosen = parse_fields(source.fields)
        if source.text_column:
            self._chosen["text"] = [source.text_column]
        self._take_choices()
        self._find_token_rows()
        if not mapping.has_token_rows:
            self._find_text()
        self._find_own_fields()
        self._find_tags()
        if not mapping.has_token_rows:
            self._find_spans()
            self._find_span_columns()
        if mapping.has_span_rows or mapping.of("spans") or mapping.of("tags"):
            self._find_annotator()
        self._find_document()
        self._notice_the_rest()
        self._notice_unnamed_offsets()
        mapping.roles = {role: mapping.all(role) for role in FIELD_ROLES if mapping.all(role)}

    def _take_choices(self) -> None:
        fields = self.mapping.fields
        for role, wanted in self._chosen.items():
            self.mapping.roles[role] = []
            for name in wanted:
                if same := [each for each in fields if names.key(each) == names.key(name)]:
                    self.mapping.roles[role].append(name if name in same else same[0])
                    continue
                # The name may be that of a field within each span.
                is_inner = role in {*_SPAN_PARTS, "annotator"} and name in str(self._sample.rows)
                if fields and not is_inner:
                    cause = f'there is no field "{name}" for the {role}'
                    raise self._source.error(f"{cause}; the fields are {', '.join(fields):.300}")

    def _assign(self, role: str, candidates: Iterable[str], *, several: bool = False) -> None:
        """Give the role to the first free candidate, or to all of them, unless it is settled."""
        if role not in self._chosen and not self.mapping.of(role):
            unused = self.mapping.free
            free = [name for name in dict.fromkeys(candidates) if name in unused]
            self.mapping.roles[role] = free if several else free[:1]

    def _holds_spans(self, name: str) -> bool:
        text = self.mapping.of("text") or self.mapping.of("tokens")
        return self._sample.holds_spans(name, text, SpanFinder(name, self._chosen))

    def _style(self, name: str, *, may_be_bare: bool = False) -> Style | None:
        return self._sample.tag_style(name, per_token=self.mapping.has_token_rows, may_be_bare=may_be_bare)

    def _find_token_rows(self) -> None:
        """Each row is a token if it has a word and no text, or if a tag stands beside the word."""
        mapping, sample = self.mapping, self._sample
        single = [name for name in sample.fields if sample.mostly(name, is_one_word)]
        single = [name for name in single if not sample.mostly(name, as_list)]
        has_tags = any(sample.tag_style(name, per_token=True, may_be_bare=True) for name in single)
        words, texts = names.usual("tokens", single), sample.usual("text")
        # "sentence" may number the sentences.
        texts = [name for name in texts if not (words and sample.mostly(name, _ends_in_a_number))]
        if "text" not in self._chosen and (has_tags or not texts):
            is_tagged = any(sample.tag_style(name, per_token=True) for name in single)
            self._assign("tokens", [*words, *(name for name in texts if name in single and is_tagged)])
        mapping.has_token_rows = mapping.of("tokens") in single

    def _find_text(self) -> None:
        sample = self._sample
        lists = [name for name in sample.usual("tokens", "text") if sample.mostly(name, as_list)]
        self._assign(
            "tokens", [*lists, *(name for name in sample.usual("tokens") if names.key(name) == "tokens")]
        )
        texts = sample.usual("text")
        texts += [name for name in sample.usual("maybe text") if sample.mostly(name, _is_prose)]
        if sample.usual("start"):  # Beside "sentence" and "start", "text" may be the words of a span.
            texts = sorted(
                texts,
                key=lambda name: any(sample.is_within(name, other) for other in texts[:3] if other != name),
            )
        self._assign("text", texts)

    def _find_own_fields(self) -> None:
        """Some files have a field of spans or tags for each annotator."""
        mapping = self.mapping
        named = (
            mapping.all("annotator")
            if "annotator" in self._chosen
            else filter(names.is_one_annotators, mapping.free)
        )
        mapping.own_fields = [n for n in named if self._holds_spans(n) or self._style(n, may_be_bare=True)]
        if mapping.own_fields:
            self._chosen["annotator"] = mapping.roles["annotator"] = []
        for name in mapping.own_fields:
            mapping.roles.setdefault("spans" if self._holds_spans(name) else "tags", []).append(name)

    def _find_tags(self) -> None:
        mapping, sample, per_token = self.mapping, self._sample, self.mapping.has_token_rows

        def is_one_for_each_token(name: str) -> bool:
            values = sample.values(name)
            is_several = any(len(tag_cells(value)) > 1 for value in values)
            if mapping.of("tokens"):
                counts = [
                    (len(tag_cells(r[name])), len(tag_cells(r.get(mapping.of("tokens")))))
                    for r in sample.rows
                    if r.get(name)
                ]
                return any(a == b and (a > 1 or self._style(name)) for a, b in counts) or bool(
                    is_several and self._style(name)
                )
            return is_several and bool(self._style(name))

        def has_entities(name: str) -> bool:
            style = self._style(name)
            labels = tags.labels_in(sample.tag_cells(name, per_token=per_token), style) if style else set()
            return not labels <= tags.CHUNK_LABELS

        free = [
            name for name in mapping.free if not names.is_machine_made(name) and not self._holds_spans(name)
        ]
        free = [name for name in free if per_token or is_one_for_each_token(name)]
        usual = [
            name
            for name in names.usual("tags", free)
            if self._style(name, may_be_bare=True) or sample.has_numbers(name, per_token=per_token)
        ]
        self._assign("tags", list(filter(has_entities, free)) or usual[:1], several=True)
        if len(layers := mapping.all("tags")) > 1 and "tags" not in self._chosen and not mapping.own_fields:
            self._source.notice(
                f"the tags in {', '.join(layers)} are read as layers of one annotation; "
                f"if each is one person's work, use --field annotator={layers[0]} and so on"
            )
        for name in layers:
            style = tags.style_of(sample.tag_cells(name, per_token=per_token), may_be_bare=True)
            mapping.styles[name] = (
                None if sample.has_numbers(name, per_token=per_token) else style or Style.PREFIX
            )

    def _find_spans(self) -> None:
        mapping, sample = self.mapping, self._sample

        def is_spans(name: str) -> bool:
            """A field with a usual name holds spans, unless it labels the whole text."""
            if any(map(is_nested, values := sample.values(name))):
                return not sample.is_table or self._holds_spans(name)
            if any(map(as_list, values)):
                return not names.usual("label", [name]) and sample.is_within(name, mapping.of("text"))
            return not values and not sample.is_table

        found = list(filter(is_spans, names.usual("spans", mapping.free)))
        if not any(map(sample.values, found)):
            others = [
                n for n in mapping.free if not names.is_machine_made(n) and names.key(n) not in _STRUCTURE
            ]
            shaped = list(filter(self._holds_spans, others))
            found += shaped if len(shaped) == 1 else []
        self._assign("spans", found, several=True)
        # Numbered tags need names, unless the same spans are given in another way.
        if any(map(sample.values, mapping.all("spans"))) and not (
            "tags" in self._chosen or self._source.tag_names
        ):
            mapping.roles["tags"] = [name for name in mapping.all("tags") if mapping.styles[name]]

    def _find_span_columns(self) -> None:
        """A row may itself be a span. Start and end alone could be times, so it needs a label or a quote."""
        mapping, sample, text = self.mapping, self._sample, self.mapping.of("text")
        plain = [name for name in mapping.free if not sample.mostly(name, as_list)]
        starts, ends = (mapping.all(edge) or names.usual(edge, plain) for edge in ("start", "end"))
        words = [name for name in names.usual("maybe quote", plain) if sample.is_within(name, text)]
        quotes = [*names.usual("quote", plain), *words]
        labels = names.usual("label", plain) + [
            n for n in plain if names.key(n) == "entity" and n not in words
        ]
        has_offsets = bool(starts and ends and sample.values(starts[0]))
        is_asked = any(mapping.of(role) for role in _SPAN_PARTS)
        is_certain = is_asked or {"start", "end", "label"} <= set(map(names.key, plain))
        has_offsets = has_offsets and (
            is_certain or sample.mostly(starts[0], lambda v: whole_number(v) is not None)
        )
        if has_offsets and (
            is_certain or labels or quotes or "char" in starts[0] or "offset" in starts[0].lower()
        ):
            self._assign("start", starts)
            self._assign("end", ends)
            self._assign("quote", quotes)
        elif not mapping.of("spans") and not mapping.of("tags"):
            self._assign(
                "quote", [n for n in quotes if sample.is_within(n, text) and (labels or n not in words)]
            )
        if mapping.has_span_rows:
            self._assign("label", labels)
        elif has_offsets:
            self._source.notice(
                f'"{starts[0]}" and "{ends[0]}" are not read as a span, as it has no label or quote; '
                f"see --field start={starts[0]}"
            )

    def _find_annotator(self) -> None:
        sample, text = self._sample, self.mapping.of("text") or self.mapping.of("tokens")

        def differs_for_a_text(name: str) -> bool:
            """A "user" may also be who wrote the text."""
            pairs = {(str(row.get(text)), str(row.get(name))) for row in sample.rows}
            return len({words for words, _ in pairs}) < len(pairs)

        named = filter(sample.values, sample.usual("annotator"))
        self._assign("annotator", [*named, *filter(differs_for_a_text, sample.usual("maybe annotator"))])
        self._assign("status", sample.usual("status"), several=True)

    def _find_document(self) -> None:
        mapping, sample = self.mapping, self._sample
        documents, sentences = sample.usual("document"), sample.usual("sentence")
        if mapping.has_token_rows:
            # Here "id" numbers the sentences, or else the tokens.
            ids = [name for name in documents if names.key(name) == "id"]
            documents = [name for name in documents if name not in ids]
            sentences += [name for name in ids if len({str(row.get(name)) for row in sample.rows[:2]}) == 1]
        else:
            sentences = [name for name in sentences if names.key(name) != "sentence"]
            if not (sample.is_table or sentences or mapping.of("tokens")):
                documents.sort(key=lambda name: name != "id")
        self._assign("document", documents)
        if mapping.has_token_rows or mapping.of("document"):
            self._assign("sentence", sentences)

    def _notice_the_rest(self) -> None:
        source, sample = self._source, self._sample
        for name in filter(sample.values, self.mapping.free):
            rows = zip(sample.lines, sample.rows, strict=True)
            seeming = ((line, row[name]) for line, row in rows if unread.seeming_role(name, row.get(name)))
            if name == "relations":
                source.notice("relations between spans are not read")
            elif names.key(name) in _STRUCTURE:
                continue
            elif found := next(seeming, None):
                unread.check_fields(source, {name: found[1]}, found[0], "see --field {role}={name}")
            elif self.mapping.has_token_rows and (
                names.usual("tags", [name]) or self._style(name, may_be_bare=True)
            ):
                source.notice(f'the field "{name}" is not read as tags; see --field tags={name}')
            elif names.usual("spans", [name]) and not sample.is_table:
                source.notice(f'the field "{name}" has labels for a whole text, which are not read as spans')

    def _notice_unnamed_offsets(self) -> None:
        mapping, text = self.mapping, self.mapping.of("text")
        if not text or mapping.has_span_rows or mapping.of("spans") or mapping.of("tags"):
            return
        for start, end in pairwise(mapping.free):
            if not names.usual("start", [start]) and self._sample.could_be_offsets(start, end, text):
                cause = f'"{start}" and "{end}" look like the edges of spans, and are not read'
                self._source.notice(f"{cause}; see --field start={start} and so on")


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and not is_one_word(value)


def _ends_in_a_number(value: object) -> bool:
    return len(str(value).split()) < 3 and str(value).strip()[-1:].isdecimal()
