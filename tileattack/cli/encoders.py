"""Tell a command's user about the encoder that it downloads, and about the learner's progress."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from detectors.kinds.quick import default_encoder, with_download_size
from tileattack.cli import terminal


def announce_download(encoder: str | None, language: str) -> None:
    """Say nothing about a folder, a model that was downloaded before, or a name that cannot be a model's."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    name = encoder or default_encoder(language)
    with suppress(HFValidationError):
        if not Path(name).is_dir() and not isinstance(try_to_load_from_cache(name, "config.json"), str):
            model = with_download_size(name)
            terminal.say(f"Downloading {model} from Hugging Face, once. No text leaves this machine.")


@contextmanager
def learner_progress(encoder: str | None, language: str) -> Iterator[Callable[[str, int, int], None]]:
    """Give each stage a line, for logs, and a bar on a terminal. Nothing is shown until a stage starts."""
    bars: dict[str, Callable[[int, int | None], None]] = {}
    with ExitStack() as shown:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                shown.close()
                if not bars:
                    announce_download(encoder, language)
                terminal.say(f"{stage}. This can take some minutes.")
                bars[stage] = shown.enter_context(terminal.progress_bar(stage))
            bars[stage](done, total)

        yield report
