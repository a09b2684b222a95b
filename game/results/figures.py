"""The figures of a span task's two reports: the dashboard, and the evaluation against gold.

`aggregation` is imported late, as SciPy would add half a second to every command.
"""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from corpora import jobs
from corpora.crowd import suspects
from corpora.items.loading import LoadedItem, as_played, load_items
from corpora.models import Annotator, Item, Judgement, Task, Trust
from corpora.models.people import FIRST_VERSION
from corpora.results.reports import save_annotators
from game.results import engagement
from game.workbench.comparison import Comparison
from spans.mistakes import diagnose

EVALUATION = "evaluation"
DAYS_PLOTTED = 30
_JUDGEMENTS_DIAGNOSED = 300
_MISTAKES_KEPT = 3


def evaluation(task: Task, run_id: int | None, progress: jobs.Progress) -> dict[str, Any]:
    from aggregation.evaluation import evaluate

    known = Item.objects.live().filter(task=task, gold__isnull=False, role__in=["evaluation", "check"])
    loaded = load_items(task, run_id=run_id, among=known)
    answered = (each.for_aggregation() for each in loaded)
    sentences = (replace(each, gold=as_played(task, each.gold or ())) for each in answered)
    return evaluate(sentences, labelled=bool(task.labels), overlap=task.overlap, progress=progress)


def dashboard(task: Task, run_id: int | None, progress: jobs.Progress) -> dict[str, Any]:
    from aggregation.adaptive import Standing, forecast
    from aggregation.evaluation import Calibration, Sample, agreement_of

    people = _current_judgements(task).values_list("player__pseudonym", "player", "player__imported_into")
    rows = list(people.distinct())
    players = {name for name, _, imported in rows if imported is None}
    available = players - set(
        task.trusts.filter(state=Trust.State.STOPPED).values_list("player__pseudonym", flat=True)
    )
    records, shared, exported, calibration = _AnnotatorTable(task), Sample(), Sample(), Calibration()
    depth, annotators, assistance = Counter[int](), set[str](), Comparison(task)
    least = min(task.judgements_wanted, 2) if task.is_adaptive else task.judgements_wanted
    short_of, check_spans, standings, suspect = 0, 0, [], suspects.by_item(task)
    asked = (
        Item.objects.live().filter(task=task).exclude(status__in=[Item.Status.RETIRED, Item.Status.TUTORIAL])
    )
    for done, each in enumerate(load_items(task, run_id=run_id, among=asked)):
        progress(done, max(done, task.sentences_in_play))
        sentence, judges = each.sentence, {*each.sentence.annotations, *each.excluded}
        doubted = suspect.get(each.item_id, {})
        sound = {name: marks for name, marks in sentence.annotations.items() if name not in doubted}
        if each.status == Item.Status.IN_PLAY:
            counted = len(sound)
            annotators.update(sound)
            depth[min(counted, task.judgements_wanted)] += 1
            # Nobody judges a sentence twice, so finishing it takes players who have not seen it.
            short_of = max(short_of, least - counted - len(available) + len(judges & available))
            # Suspect work fills no quota, so the forecast counts it as still to be collected.
            standing = Standing.of(sentence, sentence.spans or {}, each.doubt)
            standings.append(standing._replace(judgements=0 if sentence.spans is None else counted))
        if each.status == Item.Status.CHECK and sentence.annotations:
            check_spans += len(sentence.gold or ())
        if len(sound) > 1:
            shared.offer(replace(sentence, annotations=sound) if doubted else sentence)
        if suspect and len(sentence.annotations) > 1:
            exported.offer(sentence)
        if sound and sentence.spans is not None and each.status != Item.Status.CHECK:
            is_gold = sentence.gold is not None and sentence.role == "evaluation"
            calibration.add(sentence.spans, as_played(task, sentence.gold or ()) if is_gold else None)
        records.add(each, doubted)
        assistance.add(each)
    records.save({name: pk for name, pk, _ in rows})
    return {
        "annotators": len(annotators),
        "players": len(players),
        "players_short": short_of,
        "depth": [depth[count] for count in range(task.judgements_wanted + 1)],
        "forecast": forecast(standings, most=task.judgements_wanted, adaptive=task.is_adaptive),
        "check_spans": check_spans,
        "kept_spans": sum(each.spans for each in standings if each.judgements),
        "checks": Item.objects.checks().filter(task=task).count(),
        "agreement": agreement_of(shared),
        "agreement_with_suspects": agreement_of(exported),
        "calibration": calibration.summary(),
        "engagement": engagement.measure(task),
        "assistance": assistance.summary(),
        **_activity(task, timezone.now().date()),
    }


def exported_agreement(dashboard_figures: dict[str, Any]) -> Any:
    """The agreement for the evaluation. It must match the export, which holds suspect work too."""
    return dashboard_figures.get("agreement_with_suspects") or dashboard_figures["agreement"]


def _current_judgements(task: Task) -> QuerySet[Judgement]:
    shown = Judgement.objects.filter(item__task=task, item__lte=task.last_live_item)
    return shown.exclude(item__status__in=Item.GONE)


def _activity(task: Task, today: date) -> dict[str, Any]:
    """Judgements by day. Imported judgements have no real dates, and are left out."""
    played = _current_judgements(task).filter(player__imported_into=None)
    given = Count(FIRST_VERSION, distinct=True)  # The halves of a split sentence were judged only once.
    by_day = Counter[date](dict(played.values_list(TruncDate("created_at")).annotate(count=given)))
    days = [today - timedelta(days=back) for back in reversed(range(DAYS_PLOTTED))]
    return {
        "days": [(f"{day.day} {day:%b}", by_day[day]) for day in days],
        "last_week": sum(by_day[day] for day in days[-7:]),
    }


class _AnnotatorTable:
    """Each annotator's accuracy against silver. Excluded ones are measured too, so owners can reconsider."""

    def __init__(self, task: Task) -> None:
        from aggregation import result

        self._task, self._rates = task, result.RateCounter()
        self._mistakes: dict[str, Counter[str]] = defaultdict(Counter)
        self._judged, self._unrated = Counter[str](), Counter[str]()

    def add(self, each: LoadedItem, suspect: dict[str, str]) -> None:
        """A suspect judgement is rated only if silver owes it nothing, or it would look perfect."""
        sentence, silver = each.sentence, each.sentence.spans
        has_others = bool(sentence.annotations.keys() - suspect.keys())
        if not self._task.seeks_noun_phrases:
            sentence.parse = None
        for name, marks in (sentence.annotations | each.excluded).items():
            self._judged[name] += 1
            if name in suspect and not (has_others and suspect[name] == suspects.BLIND):
                self._unrated[name] += 1
            elif silver is not None:
                self._rates.add(name, marks, silver)
                diagnosed = marks if self._judged[name] <= _JUDGEMENTS_DIAGNOSED else ()
                self._mistakes[name].update(
                    m.kind for mark in diagnosed if (m := diagnose(sentence, mark, silver))
                )

    def save(self, player_ids: dict[str, int]) -> None:
        rated = {name for name, count in self._judged.items() if 2 * self._unrated[name] <= count}
        rates = {name: each for name, each in self._rates.rates().items() if name in rated}

        def record(name: str) -> Annotator:
            wrong = self._mistakes[name] if name in rated else Counter()
            return Annotator(
                task=self._task,
                player_id=player_ids[name],
                judgements=self._judged[name],
                exact=rates[name].exact if name in rates else 0,
                rates=asdict(rates[name]) if name in rates else {},
                mistakes=[(kind, count / wrong.total()) for kind, count in wrong.most_common(_MISTAKES_KEPT)],
            )

        save_annotators(self._task, [record(name) for name in self._judged if name in player_ids])
