"""Write CoNLL-U, with each span as a mention in CorefUD's `Entity=`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from spans.entity_ids import EntityNumbers
from spans.formats.conllu import misc
from spans.formats.writing import Request, quote_label
from spans.parse import ROOT
from spans.sentence import Sentence


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    entity_numbers = EntityNumbers(1)
    doc, new_paragraph, id_before = None, False, None
    for sentence, following in pairwise(chain(sentences, [None])):
        assert sentence is not None
        lines = []
        if sentence.doc != doc:
            doc, id_before = sentence.doc, None
            lines += [f"# newdoc id = {_one_line(doc)}", f"# global.Entity = {'-'.join(misc.ENTITY_FIELDS)}"]
        if new_paragraph:
            lines.append("# newpar")
        # The halves of a sentence that was split have the same id, which only the first can keep.
        own_id = sentence.extra.get("sent_id")
        is_own = isinstance(own_id, str) and own_id.strip() and own_id != id_before
        lines.append(
            f"# sent_id = {_one_line(str(own_id)) if is_own else misc.usual_id(doc, sentence.number)}"
        )
        id_before = own_id
        lines.append(f"# text = {_one_line(sentence.text)}")
        if sentence.parse and sentence.parse.parser:
            lines.append(f"# parser = {_one_line(sentence.parse.parser)}")
        if request.layer_of(sentence) is None:
            lines.append("# annotated = no")

        ends_document = following is None or following.doc != doc
        new_paragraph = not ends_document and sentence.text.count("\n", sentence.offsets[-1][1]) > 1
        final_gap = "" if ends_document else misc.PARAGRAPH_GAP if new_paragraph else " "
        lines += _rows(sentence, _entities(sentence, request, entity_numbers), final_gap)
        yield "\n".join(lines) + "\n\n"


def _rows(sentence: Sentence, entities: dict[int, str], final_gap: str) -> Iterator[str]:
    text, offsets = sentence.text, sentence.offsets
    for (start, end), group in groupby(range(len(offsets)), key=offsets.__getitem__):
        words = list(group)
        is_last = words[-1] == len(offsets) - 1
        gap = text[end:] if is_last else text[end : offsets[words[-1] + 1][0]]
        usual_gap = final_gap if is_last else " "
        spacing = []
        if gap != usual_gap:
            spacing.append(f"SpacesAfter={misc.escape(gap)}" if gap else "SpaceAfter=No")
        if words[0] == 0 and start:
            spacing.append(f"SpacesBefore={misc.escape(text[:start])}")
        if len(words) > 1 or sentence.tokens[words[0]] != text[start:end]:
            yield _row(f"{words[0] + 1}-{words[-1] + 1}", text[start:end], ["_"] * 6, spacing)
            spacing = []
        for word in words:
            mentions = [f"Entity={entities[word]}"] if word in entities else []
            yield _row(str(word + 1), sentence.tokens[word], _syntax(sentence, word), mentions + spacing)


def _row(row_id: str, form: str, syntax: list[str], attributes: list[str]) -> str:
    writable = _one_line(form) or "_"
    if writable != form:
        attributes = [*attributes, f"ExactForm={misc.escape(form)}"]
    return "\t".join([row_id, writable, *syntax, "_", "|".join(attributes) or "_"])


def _syntax(sentence: Sentence, word: int) -> list[str]:
    """LEMMA, UPOS, XPOS, FEATS, HEAD and DEPREL."""
    parse = sentence.parse
    if parse is None:
        return ["_"] * 6
    columns = [each[word] if each else "" for each in (parse.lemmas, parse.pos, parse.tags, parse.feats)]
    columns += [str(parse.heads[word] + 1), "root" if parse.heads[word] == ROOT else parse.deps[word]]
    return [_one_line(column) or "_" for column in columns]


def _entities(sentence: Sentence, request: Request, numbers: EntityNumbers) -> dict[int, str]:
    """The `Entity=` value of each token that has one."""
    opening: dict[int, str] = defaultdict(str)
    closing: dict[int, str] = defaultdict(str)
    single: dict[int, str] = defaultdict(str)
    scores = request.spans_of(sentence)
    for span, number in numbers.of(sentence, scores).items():
        entity, score = f"e{number}", scores[span]
        tokens = range(span.start, span.end)
        head = min(tokens, key=sentence.parse.depths.__getitem__) if sentence.parse else span.start
        bracket = f"({entity}-{quote_label(span.label, '-()[]|=')}-{head - span.start + 1}"
        if request.layer == "spans":
            bracket += f"-probability:{score:.4f}"
        if span.width == 1:
            single[span.start] += bracket + ")"
        else:
            opening[span.start] += bracket
            closing[span.end - 1] = f"{entity}){closing[span.end - 1]}"
    # CorefUD's order: a one-word mention is nested inside whatever opens or closes on its word.
    return {
        token: closing[token] + opening[token] + single[token]
        if opening[token]
        else single[token] + closing[token]
        for token in {*opening, *closing, *single}
    }


def _one_line(text: str) -> str:
    return " ".join(text.split())
