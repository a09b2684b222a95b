"""A linking task's sentences with their mentions and chains. `docs/linking.md` describes the fields."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from corpora.kinds import Export
from corpora.models import EarlierJudgement, Task
from linking import building, passages, reading
from linking.answers import NEW, Answer, Mention, Reply, from_rows, in_order
from linking.models import Round
from linking.passages import Loaded
from linking.rules import Outcome
from linking.text import Text
from spans import InputError, Sentence, Span, entity_ids
from spans.formats import WRITABLE, Format


def _with_fixed_mentions(format: Format) -> Format:
    """It writes the mentions from `gold`, as a probability on them would be taken for that of their links."""
    write = format.write
    assert write
    return format._replace(write=lambda rows, request: write(rows, replace(request, layer="gold")))


FORMATS = {"jsonl": WRITABLE["jsonl"]} | {
    name: _with_fixed_mentions(WRITABLE[name]) for name in ("conllu", "conll2012")
}


def sentences(task: Task, export: Export) -> Iterator[Sentence]:
    request, is_empty = export.request, True
    is_native = FORMATS[request.format].holds_all_layers
    as_gold = request.layer == "gold" and not is_native
    for document, loaded in passages.documents(task, export.run_id):
        text = building.read(document)
        for sentence in text.sentences:
            sentence.extra.pop(building.IMPORTED, None)
            sentence.extra.pop(entity_ids.FIELD, None)
        answers = [_gold_of(each) if as_gold else _silver_of(each, export.threshold) for each in loaded]
        _add_mentions(text, loaded, answers, into_gold=not is_native)
        if is_native:
            _add_records(text, loaded, export)
        for each, answer in zip(loaded, answers, strict=True):
            where = f"{document.name}, passage {each.passage.number}"
            lack = f"a passage has no {'gold' if as_gold else 'silver'} chains"
            if answer is None and request.only_judged:
                request.notices.add(f"{lack}, so it is left out", where)
                continue
            if answer is None:
                request.notices.add(f"{lack}, so each of its mentions stands alone; see --only-judged", where)
            is_empty = False
            yield from text.part(each.passage.start, each.passage.size).sentences
    if is_empty and request.only_judged:
        raise InputError("no passage has chains yet, so there is nothing to write with --only-judged")


def _gold_of(each: Loaded) -> Answer | None:
    if each.gold is None and each.known is None and not each.has_nothing_to_ask:
        return None
    return (each.gold or {}) | (each.known or {})


def _silver_of(each: Loaded, threshold: float) -> Answer | None:
    """A link that is less probable than the threshold is cut."""
    if each.silver is None and each.known is None and not each.has_nothing_to_ask:
        return None
    weak = [m for m, sure in each.probabilities.items() if sure < threshold and m not in (each.known or ())]
    return each.settled | {mention: NEW for mention in weak if isinstance(each.settled[mention], Mention)}


def _add_mentions(
    text: Text, loaded: Sequence[Loaded], answers: Sequence[Answer | None], *, into_gold: bool
) -> None:
    """A mention that refers to nothing, or is no phrase, is left out."""
    found = _chains_by_sentence(text, loaded, answers)
    for sentence, ids in zip(text.sentences, found, strict=True):
        if into_gold:
            sentence.gold = list(ids)
        else:
            sentence.spans = dict.fromkeys(ids, 1.0)
        sentence.extra |= entity_ids.as_field(ids)


def _chains_by_sentence(
    text: Text, loaded: Sequence[Loaded], answers: Sequence[Answer | None]
) -> list[dict[Span, str]]:
    labels = {Mention(a, b): label for each in loaded for a, b, label, _ in each.passage.mentions}
    numbers = reading.numbered(
        {m: reply for answer in answers for m, reply in (answer or {}).items()}, labels
    )
    found: list[dict[Span, str]] = [{} for _ in text.sentences]
    for mention in in_order(numbers):
        index, span = text.locate(mention)
        found[index][span._replace(label=labels[mention])] = (
            f"e{numbers[mention]}" if numbers[mention] else ""
        )
    return found


def _add_records(text: Text, loaded: Sequence[Loaded], export: Export) -> None:
    """What only the native format holds: probabilities, judgements with their rounds, and gold."""

    def row(mention: Mention, reply: Reply, *more: Any) -> list[Any]:
        """A mention in its sentence, with the place of its antecedent as [sent, start, end]."""
        place: Any = reply
        if isinstance(reply, Mention):
            index, span = text.locate(reply)
            place = [text.sentences[index].number, span.start, span.end]
        return [*text.locate(mention)[1][:2], place, *more]

    def extra(mention: Mention) -> dict[str, Any]:
        return text.sentences[text.locate(mention)[0]].extra

    counted, rounds = passages.counted_votes(loaded, export.judgement_ids), _rounds(loaded)
    left_out = passages.votes(passages.judgements_on(loaded).filter(left_out=True))
    links, revised = passages.links_of(loaded), _superseded(loaded)
    for each in loaded:
        pk = each.passage.sentence_id
        for mention in filter(links.__contains__, each.passage.words):
            sure = 1.0 if mention in (each.known or ()) else each.probabilities[mention]
            extra(mention).setdefault("links", []).append(row(mention, links[mention], sure))
        for name, answer in (left_out[pk] | counted[pk]).items():
            for mention in in_order(answer):
                own = extra(mention).setdefault("link_annotations", {}).setdefault(name, [])
                own.append(row(mention, answer[mention]))
        text.part(each.passage.start, 1).sentences[0].extra["passage"] = {
            "sentences": each.passage.size,
            "source": "expert" if each.known is not None else "crowd" if each.silver is not None else None,
            "status": each.item and each.item.status,
            "superseded": revised[pk],
            "excluded": sorted(left_out[pk].keys() - counted[pk].keys()),
            "rounds": [played for played in rounds[pk] if played["annotator"] in left_out[pk] | counted[pk]],
        }
    golds = _chains_by_sentence(text, loaded, [each.gold for each in loaded])
    for sentence, ids in zip(text.sentences, golds, strict=True):
        if rows := entity_ids.as_field(ids):
            sentence.extra["gold_entity_ids"] = rows[entity_ids.FIELD]


def _rounds(loaded: Sequence[Loaded]) -> dict[int, list[dict[str, Any]]]:
    """By the id of a passage's first sentence. Positions here count the document's tokens."""
    played = Round.objects.filter(passages.on(loaded), votes=True, finished_at__isnull=False)
    found = defaultdict(list)
    for each in played.exclude(outcome=Outcome.SKIPPED).select_related("item", "player").order_by("pk"):
        found[each.item.sentence_id].append(
            {
                "annotator": each.player.pseudonym,
                "opponent": each.opponent,
                "opposing": {str(mention): str(reply) for mention, reply in from_rows(each.script).items()},
                "stood_in": each.stood_in,
                "glints": each.glints,
                "moves": each.moves,
            }
        )
    return found


def _superseded(loaded: Sequence[Loaded]) -> dict[int, list[dict[str, Any]]]:
    """Likewise, the judgements that were revised in the workbench, the oldest first."""
    earlier = EarlierJudgement.objects.filter(passages.on(loaded))
    found = defaultdict(list)
    for pk, name, rows in earlier.order_by("pk").values_list("item__sentence", "player__pseudonym", "spans"):
        found[pk].append({"annotator": name, "replies": rows})
    return found
