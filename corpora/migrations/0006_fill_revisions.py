import hashlib
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill_sources(apps: Any, schema_editor: object) -> None:
    """Until now, all that a file brought went to new sentences, which belonged to their document's import."""
    documents, sentences, items = (
        apps.get_model("corpora", name).objects for name in ("Document", "Sentence", "Item")
    )
    sentences.update(source=Subquery(documents.filter(pk=OuterRef("document")).values("source")))
    for source in apps.get_model("corpora", "Import").objects.exclude(finished_at=None):
        own = items.filter(sentence__document__source=source)
        own.filter(gold__isnull=False).update(gold_source=source)
        judgements = apps.get_model("corpora", "Judgement").objects.filter(item__in=own)
        judgements.filter(created_at__lte=source.finished_at).update(source=source)
        run_here = (
            apps.get_model("corpora", "Detector").objects.filter(task__corpus=source.corpus_id).values("name")
        )
        detections = apps.get_model("corpora", "Detection").objects.filter(item__in=own)
        detections.exclude(detector__in=run_here).update(source=source)


def fill_digests_and_positions(apps: Any, schema_editor: Any) -> None:
    """The positions keep the items in the order of their ids."""
    columns = ("pk", "document__corpus", "text")
    for page in _pages(apps.get_model("corpora", "Sentence").objects.values_list(*columns)):
        rows = [(_digest(f"{corpus} {''.join(text.split())}"), pk) for pk, corpus, text in page]
        schema_editor.connection.cursor().executemany(
            "UPDATE corpora_sentence SET digest = %s WHERE id = %s", rows
        )

    section, previous = 0, (0, 0)
    items = apps.get_model("corpora", "Item").objects.filter(task__kind="spans")
    for page in _pages(items.values_list("pk", "sentence__document", "sentence__number")):
        rows = []
        for pk, document, number in page:
            section += document != previous[0] or number <= previous[1]
            rows.append((section * 2**32 + number, pk))
            previous = document, number
        schema_editor.connection.cursor().executemany(
            "UPDATE corpora_item SET position = %s WHERE id = %s", rows
        )


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _pages(rows: Any) -> Any:
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk")[:2000]):
        last = page[-1][0]
        yield page


class Migration(migrations.Migration):
    dependencies = [("corpora", "0005_revisions")]

    operations = [migrations.RunPython(fill_sources), migrations.RunPython(fill_digests_and_positions)]
