"""Each anaphor with its antecedent, votes and ratings. `docs/shell-nouns.md` describes the fields."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from corpora.db.bulk import pages
from corpora.items.loading import texts_of
from corpora.kinds import Export
from corpora.models import Document, Task
from shellnouns import answers, results
from shellnouns.models import Question, Rating, Scheme
from shellnouns.passages import Passage
from shellnouns.results import Outcome, Result, Vote
from spans import Span
from spans.formats import WRITABLE
from spans.formats.brat import on_one_line, span_line
from spans.formats.table import csv_line
from spans.formats.writing import FileStems, Request, quote_label

Record = dict[str, Any]

_STAGE_NAMES = {Question.Stage.SENTENCE: "sentence", Question.Stage.WORDS: "words"}
_HEADER = [
    *("doc", "noun", "class", "role", "anaphor", "anaphor_start", "anaphor_end"),
    *("antecedent", "antecedent_start", "antecedent_end", "source"),
    *(
        "sentence_answer",
        "sentence_confidence",
        "words_confidence",
        "sentence_votes",
        "words_votes",
        "ratings",
    ),
]
_BRAT_RULES = """[entities]
Anaphor
Antecedent
[relations]
RefersTo Arg1:Anaphor, Arg2:Antecedent
<OVERLAP> Arg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>
[events]
[attributes]
Class Arg:Anaphor, Value:factual|linguistic|mental|modal|eventive|circumstantial
"""


@dataclass
class Article:
    doc: str
    text: str
    records: list[Record]  # One for each anaphor.


def articles(task: Task, export: Export) -> Iterator[Article]:
    classes, kept = Scheme.of(task).nouns, task.anaphors.filter(dropped="")
    run_id, threshold, only = export.run_id, export.threshold, export.judgement_ids
    weights = results.weights_of(run_id)
    for page in pages(Document.objects.filter(pk__in=kept.values("sentence__document"))):
        for document in page:
            text = dict(texts_of(document.sentences.all()))
            starts = dict(
                zip(text, accumulate((len(s.text) for s in text.values()), initial=0), strict=False)
            )
            found = results.load(task, run_id, kept.filter(sentence__document=document), only, weights)
            records = [
                _Writer(result, Passage.within(result.anaphor, text), starts).record(classes, threshold)
                for result in sorted(found, key=lambda r: (r.anaphor.sentence_id, r.anaphor.start))
            ]
            if export.request.only_judged:
                records = list(filter(_is_judged, records))
            if records or not export.request.only_judged:
                yield Article(document.name, "".join(sentence.text for sentence in text.values()), records)


def _is_judged(record: Record) -> bool:
    return bool(record["gold"] or any(stage["votes"] for stage in record["stages"].values()))


def as_jsonl(found: Iterable[Any], request: Request) -> Iterator[str]:
    return (_json(record) + "\n" for article in found for record in article.records)


def as_csv(found: Iterable[Any], request: Request) -> Iterator[str]:
    yield csv_line(_HEADER)
    for record in (record for article in found for record in article.records):
        first, second = (record["stages"].get(name, {}) for name in _STAGE_NAMES.values())
        spans = (
            [record["text"][name], *(record["offsets"][name] or (None, None))]
            for name in ("anaphor", "antecedent")
        )
        judgements = (first.get("votes", []), _votes_on_words(second), record["ratings"])
        yield csv_line(
            [
                *(record[name] for name in ("doc", "noun", "class", "role")),
                *(cell for span in spans for cell in span),
                *(record["source"], first.get("answer"), first.get("confidence"), second.get("confidence")),
                *(_json([_in_words(each, record) for each in listed]) for listed in judgements),
            ]
        )


def _in_words(judgement: Record, record: Record) -> Record:
    """A vote or a rating with the words of its places, as a row lacks the sentences that those count in."""

    def words(sentence: int, start: int = 0, end: int | None = None) -> str:
        tokens = list(zip(record["sentences"][sentence], record["spaces"][sentence], strict=True))
        return "".join(token + " " * space for token, space in tokens[start:end]).strip()

    spelled = {name: words(*value) if isinstance(value, list) else value for name, value in judgement.items()}
    if isinstance(offset := judgement.get("answer"), int):  # Stage one counts from the anaphor's sentence.
        spelled["sentence"] = words(record["anaphor"][0] + offset)
    return spelled


def _votes_on_words(stage: Record) -> list[Record]:
    earlier = [vote | {"earlier": True} for each in stage.get("earlier", ()) for vote in each["votes"]]
    return [*stage.get("votes", ()), *earlier]


def as_brat(found: Iterable[Any], request: Request) -> Iterator[tuple[str, str]]:
    """What brat cannot hold goes in the anaphor's note, as JSON."""
    stems = FileStems()
    for article in found:
        lines = []
        for number, record in enumerate(article.records, 1):
            anaphor, antecedent, offsets, text = 2 * number - 1, 2 * number, record["offsets"], record["text"]
            lines.append(span_line(anaphor, "Anaphor", offsets["anaphor"][0], text["anaphor"]))
            if record["class"]:
                lines.append(f"A{number}\tClass T{anaphor} {quote_label(record['class'])}\n")
            if record["antecedent"]:
                lines.append(
                    span_line(antecedent, "Antecedent", offsets["antecedent"][0], text["antecedent"])
                )
                lines.append(f"R{number}\tRefersTo Arg1:T{anaphor} Arg2:T{antecedent}\n")
            note = _json({name: record[name] for name in ("source", "stages", "ratings")})
            lines.append(f"#{number}\tAnnotatorNotes T{anaphor}\t{on_one_line(note)}\n")
        stem = stems.of(article.doc)
        yield f"{stem}.ann", "".join(lines)
        yield f"{stem}.txt", article.text
    yield "annotation.conf", _BRAT_RULES


FORMATS = {
    "jsonl": WRITABLE["jsonl"]._replace(write=as_jsonl),
    "csv": WRITABLE["csv"]._replace(write=as_csv),
    "brat": WRITABLE["brat"]._replace(write_files=as_brat),
}


class _Writer:
    def __init__(self, result: Result, passage: Passage, starts: dict[int, int]) -> None:
        self._result, self._passage, self._starts = result, passage, starts
        self._case = passage.as_case(result.anaphor.gold)

    def record(self, classes: dict[str, str], threshold: float) -> Record:
        anaphor, passage = self._result.anaphor, self._passage
        antecedent = anaphor.gold if anaphor.tests_players else self._result.antecedent(threshold)
        own = [0, anaphor.start, anaphor.end]
        return {
            "doc": passage.sentences[0].doc,
            "sent": passage.sentences[0].number,
            "noun": anaphor.noun,
            "class": classes.get(anaphor.noun),
            "sentences": [sentence.tokens for sentence in self._case.sentences],
            "spaces": [sentence.spaces for sentence in self._case.sentences],
            "anaphor": self._in_case(own),
            "antecedent": self._in_case(antecedent),
            "source": antecedent and ("gold" if anaphor.tests_players else "crowd"),
            "text": {"anaphor": passage.phrase, "antecedent": antecedent and passage.text_of(antecedent)},
            "offsets": {"anaphor": self._offsets(own), "antecedent": self._offsets(antecedent)},
            "gold": self._in_case(anaphor.gold),
            "role": anaphor.role if anaphor.gold else None,
            "stages": self._stages(),
            "ratings": self._ratings(),
        }

    def _stages(self) -> Record:
        """A stage's open question, or else its latest closed one. Any other closed ones are `earlier`."""
        stages = {}
        for stage, name in _STAGE_NAMES.items():
            asked = [each for each in self._result.outcomes if each.question.stage == stage]
            if asked:
                *earlier, current = map(self._stage, sorted(asked, key=lambda each: not each.is_closed))
                stages[name] = current | ({"earlier": earlier} if earlier else {})
        return stages

    def _stage(self, outcome: Outcome) -> Record:
        def answer(given: Span | None) -> Any:
            if given is None or given.label in (answers.NONE, answers.COMBINATION):
                return given and given.label
            return int(given.label) if given.label else self._in_case([outcome.question.offset, *given[:2]])

        def votes(some: list[Vote]) -> list[Record]:
            return [{"annotator": v.annotator, "answer": answer(v.answer), "trust": v.trust} for v in some]

        offered = [self._in_case([outcome.question.offset, *span]) for span in outcome.question.options]
        return {
            "answer": answer(outcome.answer),
            "confidence": outcome.confidence,
            "complete": outcome.is_complete,
            **({"closed": True} if outcome.is_closed else {}),
            **({"offered": offered} if offered else {}),
            "votes": votes(outcome.votes),
            "left_out": votes(outcome.left_out),
        }

    def _ratings(self) -> list[Record]:
        ratings = Rating.objects.filter(sampled__anaphor=self._result.anaphor, judge__is_removed=False)
        return [
            {"judge": each.judge.name, "rated": self._in_case(each.sampled.antecedent), "grade": each.grade}
            | {"antecedent": self._in_case(each.antecedent)}
            for each in ratings.select_related("judge", "sampled").order_by("judge")
        ]

    def _in_case(self, place: list[int] | None) -> list[int] | None:
        return place and [place[0] + self._case.anaphor.sentence, place[1], place[2]]

    def _offsets(self, place: list[int] | None) -> list[int] | None:
        if place is None:
            return None
        start, offsets = self._starts[self._passage.ids[place[0]]], self._passage.sentences[place[0]].offsets
        return [start + offsets[place[1]][0], start + offsets[place[2] - 1][1]]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
