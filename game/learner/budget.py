"""Keep a site's learners, together, within their share of one CPU core.

Lessons get one half of the share and predictions the other, so neither can starve the other. Work earns a
rest in proportion to its CPU time. A job may start while some rest is owed, so a new task learns at once.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from corpora.models import Task
from game.models import Learner

Account: TypeAlias = Literal["lessons_rest_until", "predictions_rest_until"]
LESSONS: Account = "lessons_rest_until"
PREDICTIONS: Account = "predictions_rest_until"
MOST_REST_OWED = timedelta(minutes=10)


def rest_owed(account: Account, now: datetime) -> timedelta:
    until = Learner.objects.aggregate(until=Max(account))["until"] or now
    return max(until - now, timedelta(0))


@contextmanager
def charged(task: Task, account: Account) -> Iterator[None]:
    """Run torch on this thread alone, and charge the thread's CPU time, even if the work fails."""
    import torch

    threads, started, cpu_before = torch.get_num_threads(), timezone.now(), time.thread_time()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        earned = timedelta(seconds=time.thread_time() - cpu_before) / (settings.LEARNER_CPU_PERCENT / 100 / 2)
        Learner.objects.filter(task=task).update(**{account: started + rest_owed(account, started) + earned})
