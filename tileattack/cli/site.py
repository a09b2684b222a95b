"""The commands that use the site's database. Django is loaded only when one of them runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from spans import InputError, language
from tileattack.cli import terminal
from tileattack.cli.terminal import Encoding, Files, From, Layer, Output, To, say

Slug = Annotated[str, typer.Option("--task", metavar="SLUG", help="The task's name in its address.")]

_EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(
    host: Annotated[str, typer.Option(help="Use 0.0.0.0 to let other devices play.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the site, a worker and its scheduler. A first start creates the task "demo"."""
    from tileattack.embedded import server
    from tileattack.embedded.supervisor import supervised_worker

    listener = server.listen(host, port)
    name = "localhost" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    os.environ.setdefault(
        "TILEATTACK_HOSTS", "*" if host in _EVERY_INTERFACE else f"{name},localhost,127.0.0.1"
    )
    address = f"http://{name}:{listener.getsockname()[1]}"
    with _database():
        from django.conf import settings
        from django.db import connection

        from accounts import first_admin
        from corpora import demo, detection

        demo.ensure_demo()
        detection.queue_unparsed()
        admin_link = first_admin.link()
        connection.close()

    def announce() -> None:
        typer.echo(f"TileAttack is running, with its data in {settings.HOME}. Ctrl-C stops it.\n")
        typer.echo(f"  Play:         {address}/play/{demo.SLUG}/")
        typer.echo(
            f"  First admin:  {address}{admin_link}\n"
            if admin_link
            else f"  Admin:        {address}/console/\n"
        )
        if not language.installed_model("en"):
            say(f"The demo plays, but new text gets no Pipeline AI: {language.how_to_install('en')}")

    with supervised_worker():
        server.run(listener, announce)


def import_(
    files: Files,
    slug: Slug,
    title: Annotated[str | None, typer.Option(help="The name that players see.")] = None,
    labels: Annotated[str | None, typer.Option(help="Labels parted by commas, such as PER,LOC.")] = None,
    judgements: Annotated[
        int | None, typer.Option(help="Judgements wanted for a sentence; 5 at first.")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language; en for a new task.")] = None,
    from_: From = None,
    encoding: Encoding = None,
    background: Annotated[
        bool, typer.Option("--background", help="Leave parsing and detection to the server's worker.")
    ] = False,
) -> None:
    """Store files, with any gold and judgements, in a task. A new task is open for play."""
    with terminal.noticed() as notices, _database():
        from corpora import jobs, tasks
        from corpora.importing import TaskOptions, import_files

        options = TaskOptions(slug, title, lang, TaskOptions.split_labels(labels), judgements)
        with terminal.progress_bar("Storing") as progress:
            imported = import_files(terminal.sources(files, notices, from_, encoding), options, progress)
        say(f"{imported} Play at /play/{slug}/")
        if (job := imported.detection) and background:
            jobs.wake_worker(job.pk)
        elif job:
            with terminal.progress_bar("Finding mentions") as progress:
                jobs.run(job.pk, tasks.perform, progress)
            job.refresh_from_db()
            if job.error:
                notices.add(f"the files are stored, but detection failed: {job.error}")
            for notice in job.result.get("notices", ()):
                notices.add(notice)


def export(
    slug: Slug,
    to: To = "jsonl",
    refresh: Annotated[bool, typer.Option("--refresh", help="Aggregate first.")] = False,
    layer: Layer = None,
    output: Output = None,
) -> None:
    """Write every sentence of a task, with its judgements and its silver spans."""
    with terminal.noticed() as notices, _database():
        from corpora import runs
        from corpora.models import Task
        from research import exports

        visible = Task.objects.exclude(state=Task.State.IMPORTING).order_by("slug")
        task = visible.filter(slug=slug).first()
        if task is None:
            others = ", ".join(visible.values_list("slug", flat=True)[:20])
            raise InputError(f'there is no task "{slug}"' + (f"; the tasks are {others}" if others else ""))
        if refresh:
            with terminal.progress_bar("Aggregating") as progress:
                runs.aggregate(task, progress)
        terminal.deliver(exports.export(task, to, notices, layer), output)


def manage(context: typer.Context) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    import tileattack.celery  # noqa: F401 - names the settings

    execute_from_command_line(["tileattack manage", *context.args])


@contextmanager
def _database() -> Iterator[None]:
    """Set Django up on a migrated database."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    import tileattack.celery  # noqa: F401 - names the settings

    django.setup()
    try:
        with FileLock(settings.HOME / "migrate.lock"):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        yield
    except OperationalError as error:
        raise InputError(f"the database cannot be used: {str(error).strip()}") from None
