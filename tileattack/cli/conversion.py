"""From one format to another."""

from dataclasses import replace
from typing import Annotated

import typer

from spans import formats, language
from spans.errors import Notices
from tileattack.cli import terminal
from tileattack.cli.terminal import Encoding, Files, From, Language, Layer, Output, To, read_all


def convert(
    files: Files,
    to: To,
    from_: From = None,
    output: Output = None,
    layer: Layer = None,
    parse: Annotated[bool, typer.Option("--parse", help="Parse the sentences that have no parse.")] = False,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Write files in another format."""
    with terminal.noticed() as notices:
        sources = terminal.sources(files, notices, from_, encoding, lang)
        if layer is None:
            ahead = read_all(replace(source, notices=Notices()) for source in sources)
            has_spans = to != "jsonl" and any(sentence.spans is not None for sentence in ahead)
            layer = "spans" if has_spans else "gold"
        sentences = (
            language.require_parses(read_all(sources), lang, "--parse") if parse else read_all(sources)
        )
        terminal.deliver(formats.write(sentences, to, layer=layer, notices=notices), output)
