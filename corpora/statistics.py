"""The dashboard's and the evaluation's figures. A job works them out when a page finds them out of date."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Count
from django.db.models.functions import TruncDate
from django.utils import timezone

from corpora import jobs, kinds, runs
from corpora.bulk import short_transaction
from corpora.loading import LoadedItem, as_played, load_items
from corpora.models import Annotator, Item, Job, Judgement, Report, Task
from spans.batches import batched
from spans.mistakes import diagnose

DAYS_PLOTTED = 30
_JUDGEMENTS_DIAGNOSED = 300
_MISTAKES_KEPT = 3


def latest(task: Task, kind: str, now: datetime) -> tuple[Report | None, Job | None]:
    """The last report, and the job that is making a newer one or that failed to."""
    report = task.reports.filter(kind=kind).first()
    earlier = task.jobs.filter(kind=Job.Kind.STATISTICS, arguments__report=kind)
    job = earlier.exclude(state=Job.State.DONE).last()
    if job is None and (
        report is None or (report.basis != basis(task, kind, now) and report.rests_until <= now)
    ):
        earlier.filter(state=Job.State.DONE).delete()
        job = jobs.enqueue(Job.Kind.STATISTICS, task, report=kind)
    return report, job


def basis(task: Task, kind: str, now: datetime) -> str:
    """Changes when the figures would."""
    read = f"{task.published_run_id} {task.last_live_item}"
    if kind == Report.Kind.EVALUATION:
        return f"{read} {task.jobs.filter(kind=Job.Kind.DETECT, state=Job.State.DONE).count()}"
    return f"{read} {task.sentences_in_play} {task.judgements_wanted} {task.policy} {now.date()}"


def work_out(task: Task, kind: str, progress: jobs.Progress = jobs.no_progress) -> Report:
    started = timezone.now()
    task.refresh_from_db()
    read, run_id = basis(task, kind, started), runs.pin_published(task, started)
    if other := kinds.named(task.kind):
        data = other.figures(task, run_id)
    else:
        data = (_evaluation if kind == Report.Kind.EVALUATION else _dashboard)(task, run_id, progress)
    now = timezone.now()
    made = {
        "basis": read,
        "data": data,
        "created_at": started,
        "rests_until": now + runs.REST_FACTOR * (now - started),
    }
    return Report.objects.update_or_create(task=task, kind=kind, defaults=made)[0]


def _evaluation(task: Task, run_id: int | None, progress: jobs.Progress) -> dict[str, Any]:
    from aggregation.evaluation import evaluate

    known = Item.objects.live().filter(task=task, gold__isnull=False, role__in=["evaluation", "check"])
    loaded = load_items(task, run_id=run_id, among=known)
    return evaluate((each.sentence for each in loaded), labelled=bool(task.labels), progress=progress)


def _dashboard(task: Task, run_id: int | None, progress: jobs.Progress) -> dict[str, Any]:
    from aggregation.adaptive import Standing, forecast
    from aggregation.evaluation import Calibration, Sample, agreement_of

    people = Judgement.objects.filter(item__task=task).values_list(
        "player__pseudonym", "player", "player__imported_into"
    )
    rows = list(people.distinct())
    players = {name for name, _, imported in rows if imported is None}
    records, shared, calibration = _Records(task), Sample(), Calibration()
    depth: Counter[int] = Counter()
    least = min(task.judgements_wanted, 2) if task.is_adaptive else task.judgements_wanted
    short_of, standings = 0, []
    asked = Item.objects.live().filter(task=task, retired=False).exclude(role="tutorial")
    for done, each in enumerate(load_items(task, run_id=run_id, among=asked)):
        progress(done, max(done, task.sentences_in_play))
        sentence, judges = each.sentence, {*each.sentence.annotations, *each.excluded}
        if sentence.role != "check" or sentence.gold is None:
            depth[min(len(sentence.annotations), task.judgements_wanted)] += 1
            # Nobody judges a sentence twice, so it needs so many players who have not seen it.
            short_of = max(short_of, least - len(sentence.annotations) - len(players) + len(judges & players))
            as_read = sentence if sentence.spans is not None else replace(sentence, annotations={})
            standings.append(Standing.of(as_read, sentence.spans or {}, each.doubt))
        if len(sentence.annotations) > 1:
            shared.offer(sentence)
        if sentence.spans is not None and sentence.role != "check":
            is_gold = sentence.gold is not None and sentence.role == "evaluation"
            calibration.add(sentence.spans, as_played(task, sentence.gold or ()) if is_gold else None)
        records.add(each)
    records.save({name: pk for name, pk, _ in rows})
    return {
        "annotators": len(rows),
        "players": len(players),
        "players_short": short_of,
        "depth": [depth[count] for count in range(task.judgements_wanted + 1)],
        "forecast": forecast(standings, most=task.judgements_wanted, adaptive=task.is_adaptive),
        "checks": Item.objects.checks().filter(task=task).count(),
        "agreement": agreement_of(shared),
        "calibration": calibration.summary(),
        **_activity(task, timezone.now().date()),
    }


def _activity(task: Task, today: date) -> dict[str, Any]:
    """Of play alone, as an import's judgements all arrive at once."""
    played = Judgement.objects.filter(item__task=task, player__imported_into=None)
    by_day, days_of = Counter[date](), Counter[int]()
    for player, day, count in (
        played.values_list("player", TruncDate("created_at")).annotate(Count("pk")).iterator()
    ):
        by_day[day] += count
        days_of[player] += 1
    days = [today - timedelta(days=back) for back in reversed(range(DAYS_PLOTTED))]
    loyalty = Counter(min(count, 5) for count in days_of.values())
    return {
        "days": [(f"{day.day} {day:%b}", by_day[day]) for day in days],
        "last_week": sum(by_day[day] for day in days[-7:]),
        "loyalty": [loyalty[count] for count in range(1, 6)],
        "returned": len(days_of) - loyalty[1],
    }


class _Records:
    """Each annotator against silver. The excluded are measured too, so that it can be undone wisely."""

    def __init__(self, task: Task) -> None:
        from aggregation.result import RateCounter

        self._task, self._rates = task, RateCounter()
        self._mistakes: dict[str, Counter[str]] = defaultdict(Counter)
        self._judged: Counter[str] = Counter()

    def add(self, each: LoadedItem) -> None:
        sentence, silver = each.sentence, each.sentence.spans
        if not self._task.seeks_noun_phrases:
            sentence.parse = None
        for name, marks in (sentence.annotations | each.excluded).items():
            self._judged[name] += 1
            if silver is not None:
                self._rates.add(name, marks, silver)
                diagnosed = marks if self._judged[name] <= _JUDGEMENTS_DIAGNOSED else ()
                self._mistakes[name].update(
                    m.kind for mark in diagnosed if (m := diagnose(sentence, mark, silver))
                )

    def save(self, player_ids: dict[str, int]) -> None:
        rates = self._rates.rates()

        def record(name: str) -> Annotator:
            wrong = self._mistakes[name]
            return Annotator(
                task=self._task,
                player_id=player_ids[name],
                judgements=self._judged[name],
                exact=rates[name].exact if name in rates else 0,
                rates=asdict(rates[name]) if name in rates else {},
                mistakes=[(kind, count / wrong.total()) for kind, count in wrong.most_common(_MISTAKES_KEPT)],
            )

        save_annotators(record(name) for name in self._judged if name in player_ids)


def save_annotators(records: Iterable[Annotator]) -> None:
    for some in batched(records):
        with short_transaction():
            Annotator.objects.bulk_create(
                some,
                update_conflicts=True,
                unique_fields=["task", "player"],
                update_fields=["judgements", "exact", "rates", "mistakes"],
            )
