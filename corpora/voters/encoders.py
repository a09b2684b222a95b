"""Which pretrained encoder a task's `quick` detectors use, and what the site downloads for it."""

from pathlib import Path

from django.conf import settings

from corpora.models import Task
from detectors.kinds.quick import default_encoder, with_download_size


def encoder_of(task: Task) -> str:
    """A Hugging Face name or a folder: the task's own, or the site's, or the default for its language."""
    return task.encoder or settings.ENCODER or default_encoder(task.corpus.language)


def short_name(encoder: str) -> str:
    """For anyone but an admin, who need not know the server's folders."""
    return Path(encoder).name if Path(encoder).is_absolute() else encoder


def download_notice(task: Task | None) -> str:
    """Without a task, the language is not known yet."""
    if encoder := encoder_of(task) if task else settings.ENCODER:
        if Path(encoder).is_absolute():
            return f"It uses the model “{short_name(encoder)}” on this server, and downloads nothing."
        models = with_download_size(encoder)
    else:
        english, other = (with_download_size(default_encoder(language)) for language in ("en", "xx"))
        models = f"{english} for English, or {other} for other languages,"
    return f"It downloads the model {models} from Hugging Face, once. No text leaves the site."
