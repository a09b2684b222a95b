"""Search and filter a task's sentences.

A search has no index that serves every language and database, and the web process also runs the games. So one
request reads a window of sentences, and the page asks for the next until it has enough.
"""

from typing import Any, NamedTuple

from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from corpora.models import Flag, Item, Judgement, Silver, Task

WINDOW, PAGE = 1500, 25
DOUBTFUL = 0.5

_FILTERS = {
    "": ("All sentences", Q()),
    "unjudged": ("Not judged yet", Q(judged=0)),
    "complete": (
        "With all their judgements",
        Q(counted__gte=F("task__judgements_wanted")) | Q(confident=True),
    ),
    "doubtful": ("Doubtful", Q(doubt__gte=DOUBTFUL, decision=None)),
    "gold": ("With gold", Q(gold__isnull=False)),
    "checks": ("Checks", Q(role="check", gold__isnull=False)),
    "tutorial": ("Tutorial steps", Q(role="tutorial", gold__isnull=False)),
    "evaluation": ("With evaluation gold", Q(role="evaluation", gold__isnull=False)),
    "training": ("With training gold", Q(role="training", gold__isnull=False)),
    "flagged": ("Flagged", Q(Exists(Flag.objects.filter(item=OuterRef("pk"))))),
    "adjudicated": ("Adjudicated", Q(decision__isnull=False) | Q(status=Item.Status.ADJUDICATED)),
    "retired": ("Out of play", Q(retired=True)),
}


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    show = forms.ChoiceField(choices=[(name, title) for name, (title, _) in _FILTERS.items()], required=False)
    annotator = forms.CharField(required=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**62)


class Found(NamedTuple):
    items: list[Item]
    after: int | None  # Where to go on from, if there is more to read.


def search(task: Task, asked: dict[str, Any]) -> Found:
    """In corpus order."""
    stored = Item.objects.filter(task=task)
    rest = stored.after(stored.filter(pk=asked.get("after") or 0).first())
    last = rest.only("position")[WINDOW - 1 : WINDOW].first()
    if last:
        rest = rest.filter(position__lte=last.position).exclude(position=last.position, pk__gt=last.pk)
    doubt = Silver.objects.filter(run=task.published_run_id or 0, item=OuterRef("pk")).values("doubt")
    items: QuerySet[Any] = rest.live().annotate(doubt=Subquery(doubt))
    items = items.filter(_FILTERS[asked.get("show", "")][1])
    if words := asked.get("q"):
        items = items.filter(Q(sentence__text__icontains=words) | Q(sentence__document__name=words))
    if name := asked.get("annotator"):
        items = items.filter(Exists(Judgement.objects.filter(item=OuterRef("pk"), player__pseudonym=name)))
    shown = items.select_related("sentence__document").defer(
        "sentence__parse", "sentence__offsets", "sentence__tokens"
    )
    found = list(shown.prefetch_related("flags")[: PAGE + 1])
    return Found(found[:PAGE], found[PAGE - 1].pk if len(found) > PAGE else last.pk if last else None)
