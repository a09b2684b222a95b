"""Load a learner's encoder, which downloads it the first time, and record why if that fails."""

from django.utils import timezone

from corpora import jobs
from corpora.models import Job, Task
from corpora.voters.encoders import encoder_of
from game.models import Learner
from spans import InputError


def load(task: Task) -> str | None:
    """Returns the encoder's name. `None` is no failure of the job: the task just plays without a learner."""
    from detectors.kinds.quick.encoder import frozen_encoder

    name, learner = encoder_of(task), Learner.objects.filter(task=task)
    try:
        frozen_encoder(name)
    except InputError as error:
        learner.update(loaded_encoder="", problem=str(error), tried_at=timezone.now())
        return None
    learner.exclude(loaded_encoder=name).update(loaded_encoder=name, problem="", must_relearn=True)
    return name


def _load_in_job(job: Job, progress: jobs.Progress) -> None:
    load(job.its_task)


LOAD = jobs.JobType("load-encoder", "Getting the learner’s model", _load_in_job, queue="training")
