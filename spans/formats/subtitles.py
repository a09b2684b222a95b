"""Subtitles in SubRip, WebVTT or SubViewer. Only the words are read."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from spans.formats.source import Source
from spans.formats.standoff import Marked, to_sentences
from spans.sentence import Sentence

_TIME = r"\d+(?::\d\d){1,2}[.,]\d+"
_TIMES = re.compile(rf"\s*{_TIME}(?: *--> *|,){_TIME}")
_STYLING = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")

SIGNATURE = rf"WEBVTT|(?:\d+\s+)?{_TIMES.pattern}"


def read(source: Source) -> Iterator[Sentence]:
    source.notice("these are subtitles, so their numbers, times and styling are left out")
    cues: list[str] = []
    for _, block in groupby((line.strip() for _, line in source.lines()), key=bool):
        lines = list(block)
        timed = [index for index, line in enumerate(lines) if _TIMES.match(line)]
        if not timed and cues and not re.match(r"(NOTE|STYLE|REGION|WEBVTT)\b|\d*$", lines[0]):
            timed = [-1]  # A cue with a blank line in it.
        for index, following in zip(timed, [*timed[1:], None], strict=False):
            words = lines[index + 1 : following]
            if following and words and words[-1].isdecimal():
                words.pop()  # The next cue's number, with no blank line before it.
            cues.append(html.unescape(_STYLING.sub("", " ".join(words))).strip())
    return to_sentences(source, [Marked(source.stem, "\n".join(filter(None, cues)), 1)])
