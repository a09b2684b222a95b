"""The `convert` command."""

from dataclasses import replace
from typing import Annotated

import typer

from spans import formats, language
from spans.formats import Source, read_all
from tileattack.cli import saving, terminal
from tileattack.cli.terminal import Encoding, Files, From, Label, Language, Layer, Output, To


def convert(
    files: Files,
    to: To,
    from_: From = None,
    output: Output = None,
    layer: Layer = None,
    label: Label = "",
    only_judged: terminal.OnlyJudged = False,
    split: terminal.Split = None,
    seed: terminal.SplitSeed = 0,
    parse: Annotated[bool, typer.Option("--parse", help="Parse the sentences that have no parse.")] = False,
    lang: Language = "en",
    encoding: Encoding = None,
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
    """Convert files to another format."""
    with terminal.noticed() as notices:
        request = formats.request_for(to, layer or "gold", label, notices, only_judged, split, seed)
        sources = terminal.sources(
            files,
            notices,
            from_,
            encoding,
            lang,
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
        holds_one_layer = not formats.FORMATS[request.format].holds_all_layers
        if layer is None and holds_one_layer and any(map(_has_silver, sources)):
            request = replace(request, layer="spans")
        sentences = formats.selected(read_all(sources), request)
        if parse:
            sentences = language.require_parses(sentences, lang, "--parse")
        saving.save(sentences, request, output)


def _has_silver(source: Source) -> bool:
    quiet = source.quietly()
    can_hold_silver = formats.FORMATS[formats.format_of(quiet)].holds_all_layers
    return can_hold_silver and any(sentence.spans is not None for sentence in formats.read_file(quiet))
