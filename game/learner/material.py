"""What a lesson is taught from: the latest judged sentences, and the answers that the learner may know."""

from dataclasses import dataclass, replace

from django.db.models import Q

from corpora.db.bulk import id_list
from corpora.items.loading import LoadedItem, as_played, load_items
from corpora.models import Item, Judgement, Task
from corpora.models.items import Items
from game.models import Seat
from spans import Sentence

FEWEST_SENTENCES = 30
# A lesson's cost and memory are bounded by taking at most this many sentences of each sort.
MOST_JUDGED, MOST_ANSWERED = 2000, 1000

_HAS_EVALUATION_GOLD = Q(gold__isnull=False, role="evaluation")
_IS_ANSWERED = Q(status__in=[Item.Status.CHECK, Item.Status.ADJUDICATED]) | Q(
    status=Item.Status.IN_PLAY, gold__isnull=False, role="training"
)


@dataclass(frozen=True)
class Material:
    sentences: dict[int, Sentence]  # By item. Their only gold is what the learner may read.
    # The items on which a player tried marks against the learner's glints, or an annotator accepted its
    # suggestion unchanged. That judgement may be a copy, so it teaches nothing, and the learner adds no vote.
    influenced: set[int]

    @property
    def is_enough(self) -> bool:
        marked = (each.gold or any(each.annotations.values()) for each in self.sentences.values())
        return len(self.sentences) >= FEWEST_SENTENCES and any(marked)


def gather(task: Task, learner_name: str) -> Material:
    answered = set(_answered(task).order_by("-pk").values_list("pk", flat=True)[:MOST_ANSWERED])
    ids = id_list(answered | _latest_judged(task))
    probing = Seat.objects.filter(
        item__in=ids,
        votes=True,
        withdrawn__gt=0,
        round__glints=True,
        round__script_source=f"detector {learner_name}",
    )
    probes = set(probing.values_list("item", "player__pseudonym"))
    sentences, influenced = {}, set()
    for each in load_items(task, among=Item.objects.live().filter(pk__in=ids, retired=False)):
        given = each.sentence.annotations
        own_work = {
            name: marks
            for name, marks in given.items()
            if (each.item_id, name) not in probes
            and each.sentence.assisted.get(name) != (learner_name, marks)
        }
        if len(own_work) < len(given):
            influenced.add(each.item_id)
        if own_work or each.item_id in answered:
            each.sentence.detectors.pop(learner_name, None)
            sentence = replace(each.sentence, annotations=own_work, gold=None, role="evaluation")
            sentences[each.item_id] = (
                _with_answer(task, sentence, each) if each.item_id in answered else sentence
            )
    return Material(sentences, influenced)


def _answered(task: Task) -> Items:
    """An expert's decision on evaluation gold corrects that gold, so it too is only ever scored against."""
    return Item.objects.live().filter(_IS_ANSWERED, task=task).exclude(_HAS_EVALUATION_GOLD)


def _latest_judged(task: Task) -> set[int]:
    found: set[int] = set()
    for item_id in Judgement.objects.current(task).order_by("-pk").values_list("item", flat=True).iterator():
        found.add(item_id)
        if len(found) == MOST_JUDGED:
            break
    return found


def _with_answer(task: Task, sentence: Sentence, loaded: LoadedItem) -> Sentence:
    """Gold may have labels that the task lacks, which no player could choose."""
    known = [
        span for span in as_played(task, loaded.known_answer or ()) if span.label in (task.labels or [""])
    ]
    return replace(sentence, gold=known, role="check" if loaded.status == Item.Status.CHECK else "training")
