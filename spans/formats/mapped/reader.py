"""Join the records of each text, and decide whether their spans are gold or several people's judgements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from spans.formats import offsets, unread
from spans.formats.mapped.entries import Entries, Entry
from spans.formats.mapped.mapping import Mapping, Rows, infer
from spans.formats.mapped.placing import CHARACTERS, TOKENS, TOKENS_INCLUSIVE, Passage
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.language import tokenise
from spans.segmentation import split_paragraph
from spans.sentence import Offsets, Sentence

_UNNAMED = "unnamed"
_LONGEST_SENTENCE = 300  # Tagged tokens without any sentence breaks are split at punctuation above this.


@dataclass
class _Overview:
    """What has to be known of the whole file before its first text can be given."""

    annotators: set[str] = field(default_factory=set)
    is_marked: bool = False
    units: set[str] = field(default_factory=lambda: {CHARACTERS, TOKENS, TOKENS_INCLUSIVE})
    has_offsets: bool = False
    ids_number_rows: bool = False
    last: dict[int, int] = field(default_factory=dict)  # The index of each text's last record, by `key`.

    def key(self, entry: Entry) -> int:
        return hash(entry.words if self.ids_number_rows else (entry.doc, entry.sentence, entry.words))


def read(source: Source, rows: Rows) -> Iterator[Sentence]:
    mapping = infer(source, rows)
    if not mapping.fields:
        return iter(())
    if not (mapping.of("text") or mapping.of("tokens")):
        cause = 'no field has a name such as "text" or "tokens"; name the text with --text-column'
        raise source.error(f"{cause}. The fields are {', '.join(mapping.fields):.300}")
    quiet = source.quietly()
    overview = _survey(quiet, mapping, Entries(quiet, mapping).read(rows(quiet)))
    groups = _groups(Entries(source, mapping).read(rows(source)), overview)
    return to_sentences(source, _texts(source, mapping, overview, groups))


def first_entry(source: Source, rows: Rows) -> Entry | None:
    """The first record, as far as it can be read without the others."""
    quiet = source.quietly()
    first = [next((each for each in rows(quiet) if each[1]), (0, {}))]
    mapping = infer(quiet, lambda _: iter(first))
    is_readable = (mapping.of("text") or mapping.of("tokens")) and not mapping.has_token_rows
    return next(Entries(quiet, mapping).read(first), None) if is_readable else None


def _survey(source: Source, mapping: Mapping, entries: Iterable[Entry]) -> _Overview:
    found, by_text, first_answer = _Overview(), dict[int, int](), dict[int, int]()
    may_repeat = bool(mapping.has_span_rows or mapping.of("annotator"))
    index, answers_differ = -1, False
    for index, entry in enumerate(entries):
        # A row without a name or a span, such as a note below a table, is not one more annotator's.
        found.annotators.update(
            n for n in entry.annotators if n or entry.answers.get(n) or entry.tagged.get(n)
        )
        found.is_marked = found.is_marked or any([*entry.answers.values(), *entry.tagged.values()])
        if any(span.bounds for spans in entry.answers.values() for span in spans):
            found.has_offsets = True
            found.units &= Passage(source, entry).possible_units(entry) if entry.tokens else {CHARACTERS}
        if may_repeat:
            text, answer = hash(entry.words), hash(repr((entry.answers, entry.tagged)))
            found.last[found.key(entry)] = by_text[text] = index
            answers_differ |= first_answer.setdefault(text, answer) != answer
    # If every row has an id of its own, yet rows share a text, the ids do not name the texts.
    if answers_differ and len(found.last) == index + 1 and not mapping.of("sentence"):
        found.ids_number_rows, found.last = True, by_text
    if not mapping.has_span_rows and len(found.annotators) < 2:
        found.last = {}
    return found


def _groups(entries: Iterable[Entry], overview: _Overview) -> Iterator[list[Entry]]:
    """The records of each text, in the order of their first. They wait in memory until the last has come."""
    waiting: dict[int, list[Entry]] = {}
    for index, entry in enumerate(entries):
        if not overview.last:
            yield [entry]
            continue
        waiting.setdefault(overview.key(entry), []).append(entry)
        while waiting and overview.last[first := next(iter(waiting))] <= index:
            yield waiting.pop(first)


def _unit(source: Source, overview: _Overview) -> str:
    if source.offsets:
        return source.offsets if source.offsets in (TOKENS, TOKENS_INCLUSIVE) else CHARACTERS
    if CHARACTERS in overview.units or not overview.units:
        return CHARACTERS
    if len(overview.units) > 1:
        source.notice(
            "the spans count tokens, and each is taken to end before its last number; "
            "if it includes that token, use --offsets tokens-inclusive"
        )
    return TOKENS if TOKENS in overview.units else TOKENS_INCLUSIVE


def _texts(
    source: Source, mapping: Mapping, overview: _Overview, groups: Iterable[list[Entry]]
) -> Iterator[Marked]:
    names, unit = DocumentNames(source), _unit(source, overview)
    are_judgements = len(overview.annotators) > 1 or (source.as_judgements and any(overview.annotators))
    # Such records are the sentences of a document. Otherwise each is a document.
    are_sentences = bool(
        mapping.has_token_rows or mapping.of("sentence") or (mapping.of("tokens") and mapping.of("document"))
    )
    doc, continues = "", False
    for group, following in pairwise(chain(groups, [None])):
        assert group is not None
        first = group[0]
        if not continues:
            doc = (
                source.stem
                if mapping.has_token_rows and not first.doc
                else names.next(first.doc or None, first.line)
            )
        continues = are_sentences and following is not None and following[0].doc == first.doc
        passage = Passage(source, first)
        marked = Marked(
            doc, passage.text, first.line, annotations=_answers(source, mapping, passage, group, unit)
        )
        unread.check_text(source, marked, mapping.of("text") or mapping.of("tokens"))
        offsets.to_code_points(source, marked)
        _add_tagged(marked, passage, group)
        if not are_judgements:
            marked.gold = next(iter(marked.annotations.values()), None) if overview.is_marked else None
            marked.annotations = {}
        elif unnamed := marked.annotations.pop("", None):
            source.notice(f'spans without an annotator are the judgements of "{_UNNAMED}"', first.line)
            marked.annotations[_UNNAMED] = unnamed
        marked.sentences = _sentences(source, mapping, passage, first)
        meta = {k: v for k, v in first.meta.items() if all(each.meta.get(k, v) == v for each in group)}
        if not are_judgements and (varying := [name for name in first.meta if name not in meta]):
            cause = f'"{varying[0]}" differs between the rows of a text, and is not kept'
            source.notice(f"{cause}; if it says who answered, use --field annotator={varying[0]}", first.line)
        # A file that says where each sentence starts, as our CSV does, has kept the space between them.
        has_spacing = bool(mapping.of("sentence")) and meta.pop("offset", None) is not None
        if continues and not has_spacing and not marked.text[-1:].isspace():
            marked.text += " "
        elif first.text is None and first.spaces is None and not continues:
            marked.text = marked.text.removesuffix(" ")
        marked.extra = {"meta": meta["meta"] if list(meta) == ["meta"] else meta} if meta else {}
        yield marked


def _answers(
    source: Source, mapping: Mapping, passage: Passage, group: list[Entry], unit: str
) -> dict[str, list[Mark]]:
    by_annotator: dict[str, list[Entry]] = {}
    for entry in group:
        for name in entry.annotators:
            earlier = by_annotator.setdefault(name, [])
            if earlier and not mapping.has_span_rows:
                source.notice("someone annotated a text twice, and their later answer counts", entry.line)
                earlier.clear()
            earlier.append(entry)
    answers = {}
    for name, entries in by_annotator.items():
        given = [(entry.answers.get(name, []), entry.line) for entry in entries]
        answers[name] = [mark for spans, line in given for mark in passage.marks(spans, unit, line)]
        answers[name] += passage.find((span, line) for spans, line in given for span in spans)
    return answers


def _add_tagged(marked: Marked, passage: Passage, group: list[Entry]) -> None:
    """A record may give the same spans as tags too."""
    for name, spans in {name: spans for entry in group for name, spans in entry.tagged.items()}.items():
        known = {mark[:3] for mark in marked.annotations[name]}
        marked.annotations[name] += [mark for mark in passage.tagged(spans) if mark[:3] not in known]


def _sentences(source: Source, mapping: Mapping, passage: Passage, entry: Entry) -> list[Offsets] | None:
    """The tokens of each sentence, if the record says anything about those."""
    if not passage.offsets:
        is_numbered = mapping.of("sentence") and passage.text.strip() and not source.pretokenised
        return [tokenise(passage.text, source.language)] if is_numbered else None
    is_sentence = entry.text is None or bool(mapping.of("tags"))
    lacks_breaks = mapping.has_token_rows and len(passage.offsets) > _LONGEST_SENTENCE
    if mapping.of("sentence") or (is_sentence and not lacks_breaks):
        return [passage.offsets]
    return list(split_paragraph(passage.text, passage.offsets))
