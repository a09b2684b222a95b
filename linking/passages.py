"""Read passages: their texts, the answers on them, and what their documents have met before them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from corpora.db.bulk import id_list, pages
from corpora.items.loading import texts_of
from corpora.models import Document, Item, Judgement, Player, Sentence, Silver, Task
from linking import answers
from linking.answers import Answer, Mention, from_rows
from linking.entities import Entities
from linking.models import Passage
from linking.text import Text


@dataclass
class Loaded:
    """A passage with its layers. Each is decoded when first used, as a novel has hundreds of passages."""

    passage: Passage
    item: Item | None = None  # The latest. A passage with nothing to ask has none.
    silver_rows: list[list[Any]] | None = None

    @cached_property
    def gold(self) -> Answer | None:
        return from_rows(self.item.gold) if self.item and self.item.gold is not None else None

    @cached_property
    def known(self) -> Answer | None:
        """It is never evaluation gold."""
        if self.item and self.item.decision:
            return from_rows(self.item.decision.spans)
        return self.gold if self.item and self.item.role != "evaluation" else None

    @cached_property
    def silver(self) -> Answer | None:
        return None if self.silver_rows is None else from_rows(self.silver_rows)

    @cached_property
    def probabilities(self) -> dict[Mention, float]:
        return {Mention(start, end): sure for start, end, _, sure in self.silver_rows or ()}

    @property
    def settled(self) -> Answer:
        """As in exports: an expert's answer, or else silver."""
        return (self.silver or {}) | (self.known or {})

    @cached_property
    def best(self) -> Answer:
        """Until anyone has linked the passage, the linker's guesses."""
        return self.settled or from_rows(self.passage.pipeline)

    @property
    def has_nothing_to_ask(self) -> bool:
        return self.item is None or self.item.retired


def of(task: Task) -> QuerySet[Passage]:
    return task.passages.filter(sentence__state=Sentence.State.CURRENT).order_by("document", "number")


def text_of(passage: Passage) -> Text:
    rows = Sentence.objects.filter(document=passage.document_id, pk__gte=passage.sentence_id).order_by("pk")
    ids = list(rows.values_list("pk", flat=True)[: passage.size])
    return Text([sentence for _, sentence in texts_of(Sentence.objects.filter(pk__in=ids))], passage.start)


def load(passages: Iterable[Passage], run_id: int | None) -> list[Loaded]:
    loaded = {each.sentence_id: Loaded(each) for each in passages}
    items = Item.objects.live().filter(sentence__in=id_list(loaded))
    for item in items.select_related("decision").order_by("pk"):
        loaded[item.sentence_id].item = item
    silver = Silver.objects.filter(run=run_id or 0, item__in=items).order_by("item")
    for sentence_id, rows in silver.values_list("item__sentence", "spans"):
        loaded[sentence_id].silver_rows = rows
    return list(loaded.values())


def documents(
    task: Task, run_id: int | None, *, judged_only: bool = False
) -> Iterator[tuple[Document, list[Loaded]]]:
    found = Document.objects.filter(corpus=task.corpus_id, is_removed=False)
    if judged_only:
        found = found.filter(pk__in=task.items.filter(judged__gt=0).values("sentence__document"))
    for page in pages(found):
        for document in page:
            if loaded := load(of(task).filter(document=document).defer("likely"), run_id):
                yield document, loaded


def words_in(loaded: Sequence[Loaded]) -> dict[Mention, str]:
    return {mention: words for each in loaded for mention, words in each.passage.words.items()}


def settled_in(loaded: Sequence[Loaded]) -> Answer:
    return {mention: reply for each in loaded for mention, reply in each.settled.items()}


def links_of(document: Sequence[Loaded]) -> Answer:
    """The settled replies of a whole document's present mentions."""
    return answers.only_among(settled_in(document), words_in(document))


def votes(
    judgements: QuerySet[Judgement], only: Container[int] | None = None
) -> dict[int, dict[str, Answer]]:
    """By the id of a passage's first sentence, each annotator's replies. Their later judgement stands."""
    found: dict[int, dict[str, Answer]] = defaultdict(dict)
    columns = ("pk", "item__sentence", "player__pseudonym", "spans")
    for pk, sentence_id, name, rows in judgements.order_by("item", "pk").values_list(*columns):
        if only is None or pk in only:
            found[sentence_id][name] = found[sentence_id].get(name, {}) | from_rows(rows)
    return found


def counted_votes(
    loaded: Sequence[Loaded], only: Container[int] | None = None
) -> dict[int, dict[str, Answer]]:
    """From the judgements with these ids, or else from those that are not left out."""
    judgements = judgements_on(loaded)
    return votes(judgements.filter(left_out=False) if only is None else judgements, only)


def replies_of(player: Player | None, judgements: QuerySet[Judgement]) -> Answer:
    """All the player's replies in these judgements. On one passage, their later judgement stands."""
    own = judgements.filter(player=player).order_by("item")
    return from_rows(row for rows in own.values_list("spans", flat=True) for row in rows)


def judgements_on(loaded: Sequence[Loaded]) -> QuerySet[Judgement]:
    return Judgement.objects.filter(on(loaded))


def on(loaded: Sequence[Loaded]) -> Q:
    """A condition on rows with an `item`: it is one of these passages'."""
    return Q(item__sentence__in=id_list(each.passage.sentence_id for each in loaded))


class Before:
    """What precedes a passage in its document. Nothing is read until it is needed."""

    def __init__(self, task: Task, passage: Passage, player: Player | None = None) -> None:
        """The `player`'s own replies take the place of silver, so that they meet their own chains again."""
        self._task, self._passage, self._player = task, passage, player

    @cached_property
    def passages(self) -> list[Loaded]:
        earlier = of(self._task).filter(document=self._passage.document_id, number__lt=self._passage.number)
        return load(earlier.defer("likely", "asked"), self._task.published_run_id)

    @cached_property
    def words(self) -> dict[Mention, str]:
        return words_in(self.passages)

    def has(self, mention: Mention) -> bool:
        each = self.passage_of(mention)
        return each is not None and mention in each.passage.words

    def first_mentions(self, answer: Answer) -> dict[Mention, Mention]:
        """For the earlier mentions that the answer names, the first of their chains.

        These decide matches, so they follow the best chains that there are, and no player's own replies.
        """
        named = (to for to in answer.values() if isinstance(to, Mention) and to.start < self._passage.start)
        return {mention: self._first_of(mention) for mention in named}

    @cached_property
    def answer(self) -> Answer:
        own = replies_of(self._player, judgements_on(self.passages))
        guessed = {mention: reply for each in self.passages for mention, reply in each.best.items()}
        return guessed | own | {m: reply for each in self.passages for m, reply in (each.known or {}).items()}

    @cached_property
    def entities(self) -> Entities:
        return Entities(self.answer, self.words)

    def applying(self, answer: Answer, mentions: Iterable[Mention]) -> Answer:
        """An answer for these mentions only. A link to a mention that has gone moves up its chain."""
        own = set(mentions)
        kept = {mention: reply for mention, reply in answer.items() if mention in own}
        if any(isinstance(to, Mention) and to not in own and not self.has(to) for to in kept.values()):
            repaired = answers.only_among(self.answer | answer, own.union(self.words))
            return {mention: repaired[mention] for mention in kept}
        return kept

    def passage_of(self, mention: Mention) -> Loaded | None:
        place = bisect_right(self.passages, mention.start, key=lambda each: each.passage.start)
        return self.passages[place - 1] if place else None

    def _first_of(self, mention: Mention) -> Mention:
        while (each := self.passage_of(mention)) and isinstance(reply := each.best.get(mention), Mention):
            mention = reply
        return mention
