"""Create, retire and reopen an anaphor's questions, to match what is known about it."""

from django.db import transaction

from corpora.items import editing
from corpora.models import Item, Run, Silver, Task
from corpora.models.items import status_of
from shellnouns import answers
from shellnouns.models import POOLS, Anaphor, Question, Scheme
from shellnouns.passages import Passage
from shellnouns.ranker.cases import SHOWN
from spans import Span
from spans.span import scored_from_rows

Stage = Question.Stage


def lock(task: Task) -> Scheme:
    """Lock the task's anaphors against other changes. The caller holds a transaction."""
    return Scheme.objects.select_for_update().get_or_create(task=task)[0]


def settled_sentence(task: Task, silver: Silver | None) -> int | None:
    """The offset of the sentence that stage one has settled on, once it has all its judgements."""
    if silver is None or silver.judged < task.judgements_wanted:
        return None
    winners = scored_from_rows(silver.spans).items()
    return next((answers.offset_of(answer) for answer, c in winners if c >= answers.SETTLED_AT), None)


def arrange(task: Task, anaphor: Anaphor, run_id: int | None) -> None:
    """Make the items that the anaphor needs, and retire the others, whose judgements are kept.

    The caller holds the task's `lock`.
    """
    known = {(q.stage, q.offset): q for q in anaphor.questions.select_related("item")}
    gold, wanted = anaphor.gold, {}
    if not anaphor.dropped:
        wanted[Stage.SENTENCE.value, 0] = gold and [[anaphor.start, anaphor.end, answers.label_for(gold[0])]]
        if gold and anaphor.tests_players:
            offset = gold[0] if gold[0] in answers.WINDOW else None
        else:
            first = known.get((Stage.SENTENCE, 0))
            offset = settled_sentence(
                task, first.item.silver.filter(run=run_id or 0).first() if first else None
            )
        if offset is not None:
            wanted[Stage.WORDS.value, offset] = [[*gold[1:], ""]] if gold and gold[0] == offset else None
    role = anaphor.role if anaphor.gold else Anaphor.Role.EVALUATION

    Item.objects.filter(question__anaphor=anaphor).lock()
    for key, question in known.items():
        values = {"role": role, "gold": wanted[key]} if key in wanted else {}
        editing.revise(task, question.item_id, retired=key not in wanted, **values)
    for stage, offset in sorted(wanted):
        question = known.get((stage, offset)) or _create(
            task, anaphor, stage, offset, role, wanted[stage, offset]
        )
        if stage == Stage.WORDS and (not question.item.judged or anaphor.tests_players):
            question.options = _options(anaphor, offset, question.item.sentence.tokens)
            question.save(update_fields=["options"])
    if wanted.keys() - known.keys():
        editing.show_new_items(task)


def move_on(task: Task, run: Run) -> None:
    """Open stage two where stage one has settled, and close it where that no longer holds."""
    first = Silver.objects.filter(
        run=run, item__question__stage=Stage.SENTENCE, item__status=Item.Status.IN_PLAY
    )
    first = first.select_related("item__question")
    settled = {silver.item.question.anaphor_id: settled_sentence(task, silver) for silver in first.iterator()}
    second = Question.objects.filter(anaphor__task=task, stage=Stage.WORDS, item__status=Item.Status.IN_PLAY)
    opened = dict(second.values_list("anaphor", "offset"))
    for pk in sorted(pk for pk in settled.keys() | opened.keys() if settled.get(pk) != opened.get(pk)):
        with transaction.atomic():
            lock(task)
            arrange(task, Anaphor.objects.get(pk=pk), run.pk)


def revise(task: Task, anaphor: Anaphor, **changes: object) -> None:
    """Store an owner's change to an anaphor: whether it is dropped, or its gold and role."""
    with transaction.atomic():
        lock(task)
        Anaphor.objects.filter(pk=anaphor.pk).update(reviewed=True, **changes)
        task.refresh_from_db()
        arrange(task, Anaphor.objects.get(pk=anaphor.pk), task.published_run_id)


def _create(task: Task, anaphor: Anaphor, stage: int, offset: int, role: str, gold: object) -> Question:
    sentence_id = (
        Passage.around(anaphor, -answers.WINDOW.start).ids[offset] if offset else anaphor.sentence_id
    )
    item = Item.objects.create(
        task=task,
        sentence_id=sentence_id,
        pool=POOLS[stage],
        role=role,
        gold=gold,
        status=status_of(role, gold),
    )
    return Question.objects.create(item=item, anaphor=anaphor, stage=stage, offset=offset)


def _options(anaphor: Anaphor, offset: int, tokens: list[str]) -> list[list[int]]:
    """A question that tests players always offers its gold."""
    options = [place[1:] for place in anaphor.candidates if place[0] == offset]
    if anaphor.gold and anaphor.tests_players:
        offered = {answers.identity(tokens, Span(*option)) for option in options}
        if answers.identity(tokens, Span(*anaphor.gold[1:])) not in offered:
            return [*options[: SHOWN - 1], anaphor.gold[1:]]
    return options
