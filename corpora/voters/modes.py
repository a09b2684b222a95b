"""What an owner lets each detector do: vote and play, only play, or nothing. No mode deletes its output."""

from django.db import transaction

from corpora import managing
from corpora.db import sql
from corpora.events import SettingsChanged, announce
from corpora.items import editing
from corpora.models import Corpus, Detector, Run, Task
from corpora.voters import detection
from spans import InputError


def ready(task: Task) -> list[Detector]:
    """The detectors whose mode can be set, the oldest first."""
    return [row for row in task.detectors.order_by("pk") if row.is_ready]


def untested(task: Task) -> list[str]:
    """The names of those that are set to vote, but have no say in the published silver."""
    names = Run.objects.filter(published_by=task).values_list("untested_detectors", flat=True).first()
    voting = [row.name for row in ready(task) if row.mode == Detector.Mode.VOTE]
    return [name for name in voting if names is None or name in names]


def opponent(task: Task) -> Detector | None:
    """The detector that plays as the Pipeline AI on a sentence that they have all seen."""
    playing = [row for row in ready(task) if row.mode != Detector.Mode.OFF]
    return min(playing, key=lambda row: row.name != task.playing_detector, default=None)


@transaction.atomic
def set_mode(task: Task, name: str, mode: str) -> str | None:
    """A detector that was off is run on the sentences that it lacks. Returns the group of those jobs."""
    if mode not in Detector.Mode.values:
        raise InputError(f"{mode!r} is not a mode; choose from {', '.join(Detector.Mode.values)}")
    row = _locked(task, name)
    if (before := row.mode) == mode:
        return None
    row.mode = mode
    row.save(update_fields=["mode"])
    starts_running = before == Detector.Mode.OFF and task.detectors.running().filter(pk=row.pk).exists()
    follow_up = detection.queue_pending(task) if starts_running else None
    if Detector.Mode.VOTE in (before, mode):
        announce(SettingsChanged(task, frozenset({"detectors"})))
    if mode == Detector.Mode.OFF and Task.objects.filter(pk=task.pk, opponent_detector=name).exists():
        managing.change_settings(task, opponent_detector="")
    return follow_up


@transaction.atomic
def choose_opponent(task: Task, name: str, setting: str) -> None:
    """Set the Pipeline AI. An empty name means the best detector. One that was off will only play."""
    if name and _locked(task, name).mode == Detector.Mode.OFF:
        set_mode(task, name, Detector.Mode.PLAY)
    managing.change_settings(task, opponent_detector=name, opponent_setting=setting)


def remove(task: Task, name: str) -> None:
    """Delete a gazetteer or the language model, with all its spans."""
    with editing.exclusive_edit(task):
        if _locked(task, name).source not in (Detector.GAZETTEER, Detector.LLM):
            raise InputError(
                f"only a gazetteer or a language model can be removed; switch {name!r} off instead"
            )
        detection.remove(task, [name])


def _locked(task: Task, name: str) -> Detector:
    """Lock the corpus, as a job does while it stores detections, and then read the detector."""
    sql.lock(Corpus, task.corpus_id)
    rows = {row.name: row for row in ready(task)}
    if name not in rows:
        raise InputError(f"the task has no detector {name!r}; it has {', '.join(rows) or 'none'}")
    return rows[name]
