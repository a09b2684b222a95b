"""Prometheus metrics, for the site's owners.

A scrape reaches one web process at random, so each leaves its figures in Redis for the others to report.
"""

import os
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector
from redis import Redis, RedisError

from corpora.db import storage
from corpora.models import Job, Task
from corpora.results import changes
from research.models import Token
from tileattack.embedded import supervisor

SHARE_SECONDS = 5
_KEYS = "tileattack:metrics:"

disable_created_metrics()  # type: ignore[no-untyped-call]
PAGES = Counter("tileattack_requests", "HTTP requests answered.", ["method", "route", "status"])
PAGE_SECONDS = Histogram("tileattack_request_seconds", "From a request's arrival to its response.")
SOCKETS = Gauge("tileattack_sockets", "Open websockets.")
REFUSALS = Counter("tileattack_refusals", "Sockets and requests turned away.", ["reason"])
Gauge("tileattack_storage_working", "0 while nothing can be stored.").set_function(storage.is_working)
Gauge("tileattack_disk_free_bytes", "Where the home is.").set_function(
    lambda: shutil.disk_usage(settings.HOME).free
)
Gauge("tileattack_failing_workers", "Workers of serve that keep dying.").set_function(
    supervisor.failing.__len__
)


@require_safe
@never_cache
def scrape(request: HttpRequest) -> HttpResponse:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    user = Token.holder_of(secret) if scheme.lower() == "bearer" else request.user
    if not (user and user.is_superuser):
        return HttpResponse("Metrics are for the site's owners.\n", "text/plain", status=403)
    return HttpResponse(generate_latest(WholeSite()), "text/plain; version=0.0.4; charset=utf-8")


class WholeSite(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_every_process()
        yield from _of_the_database()


def keep_sharing() -> None:
    def share() -> None:
        while True:
            with suppress(RedisError):
                _redis().set(_KEYS + _this_process(), generate_latest(REGISTRY), ex=4 * SHARE_SECONDS)
            time.sleep(SHARE_SECONDS)

    if settings.REDIS_URL:
        threading.Thread(target=share, name="metrics", daemon=True).start()


def _of_every_process() -> Iterator[Metric]:
    # What Redis holds is preferred even for this process, or a counter could fall between two scrapes.
    texts = {_this_process(): generate_latest(REGISTRY)} | _shared()
    families: dict[str, Metric] = {}
    for process, text in sorted(texts.items()):
        for family in text_string_to_metric_families(text.decode()):
            whole = families.setdefault(family.name, Metric(family.name, family.documentation, family.type))
            whole.samples += [s._replace(labels=s.labels | {"process": process}) for s in family.samples]
    yield from families.values()


def _shared() -> dict[str, bytes]:
    if not settings.REDIS_URL:
        return {}
    try:
        found = {key: _redis().get(key) for key in _redis().scan_iter(f"{_KEYS}*", count=10_000)}
    except RedisError:
        return {}
    return {key.decode().removeprefix(_KEYS): text for key, text in found.items() if isinstance(text, bytes)}


def _of_the_database() -> Iterator[Metric]:
    now = timezone.now()
    jobs = GaugeMetricFamily("tileattack_jobs", "Jobs that are not done.", labels=["kind", "state"])
    ages = GaugeMetricFamily("tileattack_oldest_queued_job_seconds", "Its age.", labels=["kind"])
    not_done = Job.objects.exclude(state=Job.State.DONE).values_list("kind", "state")
    for kind, state, count, oldest in not_done.annotate(Count("pk"), Min("created_at")):
        jobs.add_metric([kind, state], count)
        if state == Job.State.QUEUED:
            ages.add_metric([kind], (now - oldest).total_seconds())
    judgements = GaugeMetricFamily("tileattack_judgements", "Judgements stored.", labels=["task"])
    for slug, stored in Task.objects.values_list("slug", "judgements_stored"):
        judgements.add_metric([slug], stored)
    due = changes.due(now).count()
    yield GaugeMetricFamily("tileattack_tasks_due", "Tasks whose next run has yet to be queued.", due)
    yield from (jobs, ages, judgements)


def _this_process() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


@cache
def _redis() -> Redis:
    return Redis.from_url(settings.REDIS_URL, **settings.REDIS_OPTIONS)
