"""Background jobs. The `Job` table is the queue.

A Celery message only tells a worker to look at the table, so a lost or doubled message does no harm. A job
whose worker dies is queued again, so all work must be safe to repeat.
"""

from corpora.jobs.progress import Progress, no_progress, progress_of
from corpora.jobs.queue import JobType, dismiss, register, requeue_stalled, retry, start_group, types
from corpora.jobs.running import Postponed, complete, drain

__all__ = [
    "JobType",
    "Postponed",
    "Progress",
    "complete",
    "dismiss",
    "drain",
    "no_progress",
    "progress_of",
    "register",
    "requeue_stalled",
    "retry",
    "start_group",
    "types",
]
