"""Change a task's language. Its tokens and all that people marked stay; parses and detections follow it."""

from typing import NamedTuple

from corpora import kinds, managing
from corpora.events import SettingsChanged, announce
from corpora.items import editing
from corpora.models import Corpus, Sentence, Task
from corpora.voters import detection
from spans.language import check_language, parser_prefix


class Changed(NamedTuple):
    summary: str
    follow_up: str | None = None  # The group of jobs that parse and detect. Workers have been woken.


def set_language(task: Task, code: str) -> Changed:
    kind = kinds.of(task)
    check_language(code)
    kind.check_options(code, None)
    with editing.exclusive_edit(task):
        if (before := task.corpus.language) == code:
            return Changed(f'The language is already "{code}".')
        said, follow_up = [f'The language is now "{code}".'], None
        Corpus.objects.filter(pk=task.corpus_id).update(language=code)
        task.corpus.language = code
        parsed = Sentence.objects.filter(
            document__corpus=task.corpus_id, parse__parser__startswith=parser_prefix(before)
        )
        count = parsed.filter(state=Sentence.State.CURRENT).update(parse=None)
        parsed.update(parse=None)  # Undoing an import can bring a replaced sentence back.
        if count:
            said.append(f'Cleared {count:,} parse{"s" * (count > 1)} by the spaCy model for "{before}".')
        if detection.DETECT in kind.job_types:
            said += _fit_shipped_detectors(task)
            follow_up = detection.queue_pending(task)
        managing.change_settings(task, awaits_model=False)
        announce(SettingsChanged(task, frozenset({"language"})))
        return Changed(" ".join(said), follow_up)


def _fit_shipped_detectors(task: Task) -> list[str]:
    """Returns what to tell the user."""
    if detection.shipped_of(task):
        detection.remove_shipped(task)
        return ["The shipped English detectors no longer vote."]
    if names := detection.suitable_shipped(task):
        detection.add_shipped(task, names)
        return ["The shipped English detectors will vote."]
    return []
