"""The commands that use the site's database. Django is loaded only when one of them runs."""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError, language
from spans.errors import Notices
from tileattack.cli import saving, terminal
from tileattack.cli.terminal import Encoding, Files, From, Label, Layer, Output, To, say

if TYPE_CHECKING:
    from corpora.models import Task

Slug = Annotated[str, typer.Option("--task", metavar="SLUG", help="The task's name in its address.")]

_EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(
    host: Annotated[str, typer.Option(help="Use 0.0.0.0 to let other devices play.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the site, its workers and their scheduler. A first start creates the task "demo"."""
    from tileattack.embedded.supervisor import supervised_workers
    from tileattack.web import server

    listener = server.listen(host, port)
    name = "localhost" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    os.environ.setdefault(
        "TILEATTACK_HOSTS", "*" if host in _EVERY_INTERFACE else f"{name},localhost,127.0.0.1"
    )
    address = f"http://{name}:{listener.getsockname()[1]}"
    with database():
        from django.conf import settings
        from django.db import connection

        from accounts import first_admin
        from corpora import demo
        from tileattack.asgi import application
        from tileattack.web import metrics

        stock()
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

    with supervised_workers():
        metrics.keep_sharing()
        server.run(listener, application, announce)


def stock() -> None:
    """What a site needs at each start, beyond its tables."""
    from corpora import demo, detection, kinds

    demo.ensure_demo()
    for kind in kinds.registered():
        kind.ensure_demo()
    detection.catch_up()


def import_(
    files: Files,
    slug: Slug,
    title: Annotated[str | None, typer.Option(help="The name that players see.")] = None,
    kind: Annotated[str | None, typer.Option(help="What is asked: spans or shell-nouns.")] = None,
    labels: Annotated[str | None, typer.Option(help="Labels parted by commas, such as PER,LOC.")] = None,
    judgements: Annotated[
        int | None, typer.Option(help="Judgements wanted for a sentence; 5 at first.")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language; en for a new task.")] = None,
    role: Annotated[
        str | None, typer.Option(help="What the gold is for: evaluation, training, tutorial or check.")
    ] = None,
    overlap: Annotated[
        str | None, typer.Option(help="How one player's marks may overlap: nested, flat or crossing.")
    ] = None,
    glints: Annotated[
        bool | None, typer.Option(help="Show matches at once, or hold them back until Done.")
    ] = None,
    audience: Annotated[str | None, typer.Option(help="Who may play: anyone, link or nobody.")] = None,
    from_: From = None,
    encoding: Encoding = None,
    background: Annotated[
        bool, typer.Option("--background", help="Leave parsing and detection to the server's worker.")
    ] = False,
    text_column: terminal.TextColumn = None,
    level: terminal.Level = None,
    offsets: terminal.OffsetUnit = None,
    pretokenised: terminal.Pretokenised = None,
    trim_spaces: terminal.TrimSpaces = False,
    as_judgements: terminal.AsJudgements = False,
) -> None:
    """Store files, with any gold and judgements, in a task. A new task is open for play."""
    with terminal.noticed() as notices, database():
        from corpora import detection
        from corpora.importing import TaskOptions, import_files

        options = TaskOptions(
            slug, title, lang, TaskOptions.split_labels(labels), judgements, role, overlap, glints, audience
        )
        options = replace(options, kind=kind)
        sources = terminal.sources(
            files,
            notices,
            from_,
            encoding,
            text_column=text_column,
            level=level,
            offsets=offsets,
            pretokenised=pretokenised,
            trim_spaces=trim_spaces,
            as_judgements=as_judgements,
        )
        with terminal.progress_bar("Storing") as progress:
            imported = import_files(sources, options, progress)
        key = f"?key={imported.task.key}" if imported.task.audience == "link" else ""
        say(f"{imported} Play at /play/{slug}/{key}")
        if imported.detection and background:
            detection.start(imported.detection)
        elif imported.detection:
            _detect_here(imported.detection, notices)


def _detect_here(group: str, notices: Notices) -> None:
    from corpora import jobs, tasks
    from corpora.models import Job
    from research.progress import progress_of

    batches = Job.objects.filter(group=group)
    with terminal.progress_bar("Finding mentions") as bar:
        while (state := progress_of(batches)) and state.is_active:
            bar(state.done, state.total)
            # A running server's workers may take batches too, and then this only waits for them.
            if batch := batches.filter(state=Job.State.QUEUED).order_by("pk").first():
                jobs.drain(
                    batches.filter(pk=batch.pk),
                    tasks.perform,
                    lambda done, _: bar(state.done + done, state.total),
                )
            else:
                time.sleep(0.2)
                jobs.requeue_stalled(datetime.now(UTC))
    if state and state.error:
        notices.add(f"the files are stored, but detection failed: {state.error}")
    if state and state.result["summary"]:
        say(state.result["summary"])
    for notice in state.result["notices"] if state else ():
        notices.add(notice)


def export(
    slug: Slug,
    to: To = "jsonl",
    refresh: Annotated[bool, typer.Option("--refresh", help="Aggregate first.")] = False,
    layer: Layer = None,
    label: Label = "",
    threshold: Annotated[float, typer.Option(help="Leave out silver spans that are less probable.")] = 0,
    output: Output = None,
) -> None:
    """Write every sentence of a task, with its judgements and its silver spans."""
    with terminal.noticed() as notices, database():
        from corpora import exports, jobs, kinds, runs

        task = task_named(slug)
        if refresh:
            with terminal.progress_bar("Aggregating") as progress:
                runs.aggregate(task, progress)
        choices = exports.checked(task, exports.Choices(to, layer, label, threshold))
        if (kind := kinds.named(task.kind)) is None:
            saving.save(*exports.prepare(task, choices, notices), output)
        elif saving.is_for_a_folder(choices.format, output):
            assert output is not None
            saving.write_folder(
                kind.write_files(task, runs.pin_published(task, datetime.now(UTC)), choices), output
            )
        else:
            terminal.deliver(exports.write(task, choices, notices, jobs.no_progress), output)


def task_named(slug: str) -> "Task":
    from corpora.models import Task

    ready = Task.objects.exclude(state=Task.State.IMPORTING).order_by("slug")
    if task := ready.filter(slug=slug).first():
        return task
    others = ", ".join(ready.values_list("slug", flat=True)[:20])
    raise InputError(f'there is no task "{slug}"' + (f"; the tasks are {others}" if others else ""))


def manage(context: typer.Context) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    _read_settings()
    execute_from_command_line(["tileattack manage", *context.args])


@contextmanager
def database(*, migrate: bool = True) -> Iterator[None]:
    """Set Django up on a migrated database."""
    import django
    from django.db import OperationalError

    _read_settings()
    django.setup()
    from tileattack import schema

    try:
        if migrate:
            schema.migrate()
        # Or the collector would search all of Django again for every few hundred sentences.
        gc.freeze()
        gc.set_threshold(50_000)
        yield
    except OperationalError as error:
        raise InputError(f"the database cannot be used: {str(error).strip()}") from None


def _read_settings() -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    import tileattack.celery  # noqa: F401 - names the settings

    try:
        settings.HOME  # noqa: B018 - the first use reads them all
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from None
