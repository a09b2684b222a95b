"""The commands that use the site's database. Django is loaded only when one of them runs."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from socket import socket
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError, language
from spans.errors import Notices
from tileattack.cli import saving, terminal
from tileattack.cli.terminal import Encoding, Files, From, Label, Layer, Output, To, say
from tileattack.environment import absolute_if_folder

if TYPE_CHECKING:
    from corpora.models import Task
    from game.learner.status import Status

Slug = Annotated[str, typer.Option("--task", metavar="SLUG", help="The task's name in its address.")]
Encoder = Annotated[str | None, typer.Option(help="For the learner: a Hugging Face name or a folder.")]

_EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(
    host: Annotated[str, typer.Option(help="Use 0.0.0.0 to let other devices play.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the site, its workers and their scheduler. A first start creates the task "demo"."""
    from tileattack.home import only_server
    from tileattack.web import server

    # With Redis, several servers can share a home. Without it, their players would never see each other.
    with nullcontext() if os.environ.get("REDIS_URL") else only_server():
        _serve(server.listen(host, port), host)


def _serve(listener: socket, host: str) -> None:
    name = "localhost" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    os.environ.setdefault(
        "TILEATTACK_HOSTS", "*" if host in _EVERY_INTERFACE else f"{name},localhost,127.0.0.1"
    )
    address = f"http://{name}:{listener.getsockname()[1]}"
    with database():
        from django.conf import settings
        from django.db import connection

        from accounts import first_admin
        from game import demo
        from tileattack.asgi import application
        from tileattack.embedded.supervisor import supervised_workers
        from tileattack.web import metrics, server

        prepare_data()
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


def prepare_data() -> None:
    """Create any missing demo tasks, and queue the detection that was waiting for a spaCy model."""
    from corpora import kinds
    from corpora.voters import detection

    for kind in kinds.registered.values():
        kind.load_demo()
    detection.catch_up()


def import_(
    files: Files,
    slug: Slug,
    title: Annotated[str | None, typer.Option(help="The name that players see.")] = None,
    kind: Annotated[str | None, typer.Option(help="spans, shell-nouns or linking. Default: spans.")] = None,
    labels: Annotated[str | None, typer.Option(help="Comma-separated labels, such as PER,LOC.")] = None,
    judgements: Annotated[
        int | None, typer.Option(help="Judgements wanted for each sentence. Default: 5.")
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
    as_detector: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store the files' spans as this detector's.")
    ] = None,
    replaces: Annotated[
        bool, typer.Option("--replace", help="Where the files conflict with what is stored, the files win.")
    ] = False,
    learn: Annotated[
        bool, typer.Option("--learn", help="Let a detector learn from the players. It downloads a model.")
    ] = False,
    encoder: Encoder = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be stored.")] = False,
    from_: From = None,
    encoding: Encoding = None,
    background: Annotated[
        bool, typer.Option("--background", help="Leave parsing, detection and learning to the server.")
    ] = False,
    text_column: terminal.TextColumn = None,
    fields: terminal.Fields = None,
    tag_names: terminal.TagNames = None,
    level: terminal.Level = None,
    offsets: terminal.OffsetUnit = None,
    pretokenised: terminal.Pretokenised = None,
    split_long: terminal.SplitLong = False,
    trim_spaces: terminal.TrimSpaces = False,
    as_judgements: terminal.AsJudgements = False,
) -> None:
    """Store files in a task. Their gold, judgements and detector output join the sentences that it has."""
    with terminal.noticed() as notices, database():
        from corpora import jobs
        from corpora.importing import TaskOptions, import_files
        from corpora.importing.options import existing_task
        from corpora.importing.store import rehearse
        from corpora.importing.survey import survey

        options = TaskOptions(
            slug, title, lang, TaskOptions.split_labels(labels), judgements, role, overlap, glints, audience
        )
        options = replace(options, kind=kind, as_detector=as_detector, replace=replaces)
        options = replace(options, learns=learn or None, encoder=encoder and absolute_if_folder(encoder))
        sources = terminal.sources(
            files,
            notices,
            from_,
            encoding,
            text_column=text_column,
            fields=fields or (),
            tag_names=tag_names,
            level=level,
            offsets=offsets,
            pretokenised=pretokenised,
            split_long=split_long,
            trim_spaces=trim_spaces,
            as_judgements=as_judgements,
        )
        with terminal.progress_bar("Storing") as progress:
            if dry_run:
                rehearsed = rehearse(survey(sources, existing_task(options), options), options, progress)
                say(f"Dry run, so nothing has changed. An import would end with: {rehearsed}")
                return
            imported = import_files(sources, options, progress)
        key = f"?key={imported.task.key}" if imported.task.audience == "link" else ""
        say(f"{imported} Play at /play/{slug}/{key}")
        if imported.follow_up and background:
            jobs.start_group(imported.follow_up)
        elif imported.follow_up:
            follow_up_here(imported.follow_up, notices)
        if imported.task.learns and not background:
            status = learn_here(imported.task)
            say(status.summary)
            if status.job and status.job.error:
                notices.add(f"the import is stored, but learning failed: {status.job.error}")


def learn_here(task: "Task") -> "Status":
    from corpora.voters.encoders import download_notice
    from game.learner import scheduling
    from game.learner.status import status_of

    if status_of(task).state in ("loading", "no-model"):
        say(f"This task learns from its players. {download_notice(task)}")
    with terminal.progress_bar("Learning") as progress:
        scheduling.catch_up(task, progress)
    return status_of(task)


def follow_up_here(group: str, notices: Notices) -> None:
    from corpora import jobs
    from corpora.models import Job

    with terminal.progress_bar("Parsing and searching") as bar:
        jobs.complete(Job.objects.filter(group=group), bar)
    if state := jobs.progress_of(Job.objects.filter(group=group)):
        if state.error:
            notices.add(f"the change is stored, but detection failed: {state.error}")
        if state.result["summary"]:
            say(state.result["summary"])
        for notice in state.result["notices"]:
            notices.add(notice)


def export(
    slug: Slug,
    to: To = "jsonl",
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Finish any detection and aggregate first.")
    ] = False,
    layer: Layer = None,
    label: Label = "",
    threshold: Annotated[float, typer.Option(help="Leave out silver spans that are less probable.")] = 0,
    only_judged: terminal.OnlyJudged = False,
    split: terminal.Split = None,
    seed: terminal.SplitSeed = 0,
    output: Output = None,
) -> None:
    """Write every sentence of a task, with its judgements and its silver spans."""
    with terminal.noticed() as notices, database():
        from corpora import kinds
        from corpora.results import exports, freshness

        task = task_named(slug)
        choices = exports.Choices(to, layer, label, threshold, only_judged, split, seed)
        kind, choices = kinds.of(task), exports.checked(task, choices)
        if refresh:
            with terminal.progress_bar("Refreshing") as progress:
                freshness.refresh_here(task, progress)
        export = exports.prepare(task, choices, notices, was_refreshed=refresh)
        saving.save(kind.export_rows(task, export), export.request, output, kind.formats)


def task_named(slug: str) -> "Task":
    from corpora.models import Task

    ready = Task.objects.filter(deleted_at=None).exclude(state=Task.State.IMPORTING).order_by("slug")
    if task := ready.filter(slug=slug).first():
        return task
    others = ", ".join(ready.values_list("slug", flat=True)[:20])
    raise InputError(f'there is no task "{slug}"' + (f"; the tasks are {others}" if others else ""))


def task_to_edit(slug: str) -> "Task":
    from corpora.importing.staging import wait_for_import

    wait_for_import(task := task_named(slug))
    return task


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
        # Otherwise the garbage collector would scan all of Django every few hundred sentences.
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
