"""Classify a wrongly marked span, following the error analysis of Madge et al. (2019), section 7.3."""

import unicodedata
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from spans.parse import Parse
from spans.sentence import Sentence
from spans.span import Span, in_order


class Kind(StrEnum):
    STRAY = "stray"
    LABEL = "label"
    PUNCTUATION = "punctuation"
    TOO_LONG = "too-long"
    TOO_SHORT = "too-short"
    SHIFTED = "shifted"
    # The rest need a parse.
    BARE_NOUN = "bare-noun"  # the [cat]
    DETERMINER = "determiner"  # a [green bin]
    NAME_ONLY = "name-only"  # the brave [Captain Reed]
    OWNER = "owner"  # her [goat]
    POST_MODIFIER = "post-modifier"  # [the cat] in the hat
    COORDINATION = "coordination"  # [Alice and] Bob
    ATTACHMENT = "attachment"  # filled [a bin with pears]
    INITIAL_CAPITAL = "initial-capital"  # [First Art] sat down


class Mistake(NamedTuple):
    """`meant` is the gold span closest to the mark, or `None` if the mark overlaps no gold span."""

    kind: Kind
    meant: Span | None = None


def diagnose(sentence: Sentence, mark: Span, gold: Collection[Span]) -> Mistake | None:
    """Compare a mark with the gold spans and classify its mistake. Returns `None` if it is correct."""
    if mark in gold:
        return None
    meant, parse = _closest_gold(sentence.parse, mark, gold), sentence.parse
    if meant is None:
        return Mistake(Kind.STRAY)
    differing = set(range(mark.start, mark.end)) ^ set(range(meant.start, meant.end))
    if not differing:
        return Mistake(Kind.LABEL, meant)
    if all(unicodedata.category(char)[0] == "P" for token in differing for char in sentence.tokens[token]):
        return Mistake(Kind.PUNCTUATION, meant)
    if parse and any(parse.pos[token] == "CCONJ" for token in (*differing, mark.start, mark.end - 1)):
        return Mistake(Kind.COORDINATION, meant)
    if parse and mark.start == meant.start and mark.end > meant.end and parse.pos[meant.end] == "ADP":
        return Mistake(Kind.ATTACHMENT, meant)
    if parse and (mark.start, meant.start) == (0, 1) and all(t[0].isupper() for t in sentence.tokens[:2]):
        return Mistake(Kind.INITIAL_CAPITAL, meant)
    if not meant.covers(mark):
        return Mistake(Kind.TOO_LONG if mark.covers(meant) else Kind.SHIFTED, meant)
    return Mistake(_classify_too_short(parse, mark, meant) if parse else Kind.TOO_SHORT, meant)


def _closest_gold(parse: Parse | None, mark: Span, gold: Collection[Span]) -> Span | None:
    """Among overlapping gold spans, prefer the same bounds, then the same head, then the most overlap."""

    def similarity(span: Span) -> tuple[bool, bool, float]:
        head = parse.nominal_head(mark) if parse else None
        same_head = parse is not None and head is not None and head == parse.nominal_head(span)
        shared = min(mark.end, span.end) - max(mark.start, span.start)
        return span[:2] == mark[:2], same_head, shared / (mark.width + span.width - shared)

    return max((span for span in in_order(gold) if span.overlaps(mark)), key=similarity, default=None)


def _classify_too_short(parse: Parse, mark: Span, meant: Span) -> Kind:
    before, tags = range(meant.start, mark.start), set(parse.pos[mark.start : mark.end])
    head = parse.nominal_head(meant)
    if head is None or not mark.start <= head < mark.end:
        return Kind.TOO_SHORT
    if not before:
        return Kind.POST_MODIFIER
    if tags == {"PROPN"}:
        return Kind.NAME_ONLY
    if any("poss" in parse.deps[token] for token in before):
        return Kind.OWNER
    if tags <= {"NOUN", "PROPN"}:
        return Kind.BARE_NOUN
    return Kind.DETERMINER if parse.pos[meant.start] in ("DET", "NUM") else Kind.TOO_SHORT
