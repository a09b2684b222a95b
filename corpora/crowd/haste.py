"""Find the players who keep answering faster than anyone can read, with no sign that their answers are right.

A kind of task says which answers were `hasty`, when it stores them. Speed alone condemns nobody, and no
address is looked at. `docs/crowds.md` gives the rule in words.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from corpora.crowd import trust
from corpora.db.bulk import id_list
from corpora.items.loading import LoadedItem, load_items
from corpora.models import Batch, Item, Judgement, Task, Trust
from corpora.models.people import FIRST_VERSION
from spans import Span
from spans.batches import batched

# Haste is sustained once this many answers are hasty, within twice as many in a row.
FEWEST = 10
# Players with fewer answers than that are judged together, once this many of them are hasty.
FEWEST_NEWCOMERS = 25
# Varied answers that nothing can confirm get the benefit of the doubt, until there are this many.
PATIENCE = 30
# The share of marks that others must confirm. A habit can be right by luck, so it needs more.
CONFIRMED, MOSTLY = 0.5, 0.8
# Confirmation is known once witnesses have seen this many of the answers, and this share of them.
_FEWEST_WITNESSED, _SHARE_WITNESSED = 5, 0.2
_MOST_READ = 50  # Of one player's answers.

Extent: TypeAlias = tuple[int, int]
Place: TypeAlias = tuple[str, int, int]
_NOTHING: Extent = (0, 0)  # The only mark of an empty answer.


class Answer(NamedTuple):
    """`witnessed` has all the marks of the check's answer, the detectors and the unhurried annotators."""

    item_id: int
    tokens: int
    marks: set[Extent]
    witnessed: set[Extent]


def hasty_judgements(task: Task) -> QuerySet[Judgement]:
    return _timed(task).filter(hasty=True)


def too_fast(task: Task) -> set[int]:
    """The ids of the hasty judgements of all who are too fast."""
    hasty = _by_player(hasty_judgements(task), "pk", "item")
    regulars, newcomers = _candidates(task, {player: len(rows) for player, rows in hasty.items()})
    read = {player: hasty[player][:: -(-len(hasty[player]) // _MOST_READ)] for player in regulars | newcomers}
    answers = _answers(task, read)
    caught = {player for player in regulars if not looks_honest(answers[player])}
    caught |= _caught_together({player: answers[player] for player in newcomers})
    return {pk for player in caught for pk, _ in hasty[player]}


def looks_honest(answers: Sequence[Answer]) -> bool:
    has_habit, witnessed = bool(_habit_of(answers)), [each for each in answers if each.witnessed]
    if len(witnessed) >= max(_FEWEST_WITNESSED, _SHARE_WITNESSED * len(answers)):
        return _share_confirmed(witnessed) >= (MOSTLY if has_habit else CONFIRMED)
    return not has_habit and len(answers) < PATIENCE


def _caught_together(newcomers: Mapping[int, Sequence[Answer]]) -> set[int]:
    """One person may take a fresh guest for each round. A newcomer who does not fit in is spared."""
    pooled = list(chain.from_iterable(newcomers.values()))
    if len({each.item_id for each in pooled}) < FEWEST or looks_honest(pooled):
        return set()
    if habit := _habit_of(pooled):
        return {player for player, own in newcomers.items() if any(_follows(each, habit) for each in own)}
    return {player for player, own in newcomers.items() if _share_confirmed(own) < CONFIRMED}


def _share_confirmed(answers: Sequence[Answer]) -> float:
    marks = sum(len(each.marks) for each in answers)
    return sum(len(each.marks & each.witnessed) for each in answers) / max(marks, 1)


def _habit_of(answers: Sequence[Answer]) -> set[Place]:
    """The places that are marked whatever the sentence says, if most of the answers keep to them."""
    counts = Counter(place for each in answers for mark in each.marks for place in _places(mark, each.tokens))
    usual = {place for place, count in counts.items() if 2 * count >= len(answers)}
    return usual if sum(_follows(each, usual) for each in answers) >= MOSTLY * len(answers) else set()


def _follows(answer: Answer, habit: set[Place]) -> bool:
    usual = sum(not habit.isdisjoint(_places(mark, answer.tokens)) for mark in answer.marks)
    return usual >= MOSTLY * len(answer.marks)


def _places(mark: Extent, tokens: int) -> list[Place]:
    """A mark's position, counted from the sentence's start, from its end, and from both."""
    start, end = mark
    return [("start", start, end), ("end", tokens - start, tokens - end), ("both", start, tokens - end)]


def _candidates(task: Task, hasty: Mapping[int, int]) -> tuple[set[int], set[int]]:
    """The players whose haste is sustained, and the hasty newcomers. `hasty` counts each one's answers."""
    records = task.trusts.filter(player__in=id_list(hasty))
    spared = set(records.filter(Trust.VOUCHED_FOR).values_list("player", flat=True))
    spared |= {each.player_id for each in records if trust.is_known(each) and (each.score or 0) >= CONFIRMED}
    often = {player for player in hasty.keys() - spared if hasty[player] >= FEWEST}
    # A paid worker is known to their platform, and so is no fresh guest.
    is_paid = Exists(Batch.objects.filter(task=task, player=OuterRef("player")))
    tenth = Subquery(_timed(task).filter(player=OuterRef("player")).values("pk")[FEWEST - 1 : FEWEST])
    new = hasty_judgements(task).alias(tenth=tenth).filter(~is_paid, tenth__isnull=True)
    few = set(new.values_list("player", flat=True)) - spared if len(hasty) >= FEWEST_NEWCOMERS else set()

    history = _by_player(_timed(task).filter(player__in=id_list(often | few)), "hasty")
    paces = {player: [is_hasty for (is_hasty,) in history[player]] for player in often | few}
    regulars = {player for player in often if _is_sustained(paces[player])}
    newcomers = {player for player in few & hasty.keys() if 2 * sum(paces[player]) >= len(paces[player])}
    return regulars, newcomers if len(newcomers) >= FEWEST_NEWCOMERS else set()


def _is_sustained(paces: Sequence[int]) -> bool:
    hasty = [index for index, is_hasty in enumerate(paces) if is_hasty]
    return any(last - first < 2 * FEWEST for first, last in zip(hasty, hasty[FEWEST - 1 :], strict=False))


def _answers(task: Task, read: Mapping[int, Sequence[tuple[int, ...]]]) -> dict[int, list[Answer]]:
    """`read` has the judgements of each player under review, as pairs of an id and an item's id."""
    player_of = {pk: player for player, rows in read.items() for pk, _ in rows}
    answers: dict[int, list[Answer]] = defaultdict(list)
    for ids in batched(sorted({item_id for rows in read.values() for _, item_id in rows})):
        paces = Judgement.objects.filter(item__in=id_list(ids)).values_list("pk", "player", "hasty")
        unhurried = {pk for pk, player, is_hasty in paces if not is_hasty and player not in read}
        for each in load_items(task, among=Item.objects.filter(pk__in=id_list(ids))):
            witnessed = set(chain.from_iterable(map(_extents, _witnesses(each, unhurried))))
            for name, pk in each.judgement_ids.items():
                if pk in player_of:
                    marks = _extents(each.sentence.annotations[name])
                    answer = Answer(each.item_id, len(each.sentence.tokens), marks, witnessed)
                    answers[player_of[pk]].append(answer)
    return answers


def _witnesses(item: LoadedItem, unhurried: Collection[int]) -> Iterator[Collection[Span]]:
    """Evaluation gold is only ever scored against, so it is no witness."""
    if item.status == Item.Status.CHECK:
        yield item.known_answer or ()
    for scored in item.sentence.detectors.values():
        yield [span for span, score in scored.items() if score >= 0.5]
    yield from (item.sentence.annotations[name] for name, pk in item.judgement_ids.items() if pk in unhurried)


def _extents(spans: Collection[Span]) -> set[Extent]:
    return {(span.start, span.end) for span in spans} or {_NOTHING}


def _timed(task: Task) -> QuerySet[Judgement]:
    return Judgement.objects.current(task).filter(hasty__isnull=False)


def _by_player(judgements: QuerySet[Judgement], *columns: str) -> dict[int, list[tuple[int, ...]]]:
    """In the order in which they were given."""
    rows = defaultdict(list)
    for player, *values in judgements.order_by(FIRST_VERSION, "pk").values_list("player", *columns):
        rows[player].append(tuple(values))
    return rows
