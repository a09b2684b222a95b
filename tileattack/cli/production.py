"""The processes of a production site. Each refuses to start on settings that are not fit for one."""

import os
import signal
import sys
from typing import Annotated

import typer

from spans import InputError
from tileattack.cli import site


def prepare() -> None:
    """Migrate the database, and create the task "demo". Run it before the others, after each upgrade."""
    _insist_on_production()
    with site.database():
        site.prepare_data()


def web(
    host: Annotated[str, typer.Option(help="Only the proxy should be able to reach it.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run one web process."""
    from tileattack.web import server

    _insist_on_production()
    listener = server.listen(host, port)
    with site.database(migrate=False):
        from tileattack.asgi import application
        from tileattack.web import metrics

        server.run(listener, application, metrics.keep_sharing)


def worker(
    queues: Annotated[str, typer.Argument(help="Comma-separated, from: celery, files, detection, training.")],
    threads: Annotated[int, typer.Option(min=1, help="How many jobs it does at once.")] = 4,
) -> None:
    """Run one Celery worker."""
    _insist_on_production()
    with site.database(migrate=False):
        from django.conf import settings

        from tileattack import workers

        if unknown := set(queues.split(",")) - settings.CELERY_TASK_QUEUES.keys():
            known = ", ".join(settings.CELERY_TASK_QUEUES)
            raise InputError(f'there is no queue "{min(unknown)}"; the queues are {known}')
        workers.run_worker(queues, threads)


def beat() -> None:
    """Run the scheduler, which starts aggregation, settling and the recovery of jobs."""
    _insist_on_production()
    with site.database(migrate=False):
        from tileattack import workers

        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        workers.run_beat()


def first_admin() -> None:
    """Print the one-time link that makes the first admin. No process writes it to its log."""
    _insist_on_production()
    with site.database():
        from django.conf import settings

        from accounts.first_admin import link

        if not (path := link()):
            raise InputError(
                "there is an admin already; for a lost password, run: tileattack manage changepassword"
            )
        typer.echo(f"https://{settings.ALLOWED_HOSTS[0].lstrip('.')}{path}")


def _insist_on_production() -> None:
    os.environ["TILEATTACK_PRODUCTION"] = "1"
