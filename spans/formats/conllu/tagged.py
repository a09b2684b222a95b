"""Find tags such as `NE=B-PER` in a CoNLL-U file, which some treebanks have in place of `Entity=`."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from spans.formats import names, tags
from spans.formats.conllu import misc
from spans.formats.source import Source

# These stand for tags that have no attribute's name: alone in MISC, or in the column XPOS.
_MISC, _XPOS = "MISC", "XPOS"
_MOST_VALUES = 1000


class Tagging(NamedTuple):
    name: str
    style: tags.Style


def choose(source: Source, has_brackets: bool) -> Tagging | None:
    """The attribute that `level` names, or else the first with tags if there are no brackets."""
    found = _styles(source)
    unasked = [] if has_brackets else [*names.usual("tags", found), *found]
    name = source.level if source.level in found else next(iter(unasked), None)
    for other in found:
        if other != name:
            source.notice(f"the tags in {other} are not read; see --level")
    return Tagging(name, found[name]) if name else None


def cell(name: str, xpos: str, attributes: Mapping[str, str]) -> str:
    if name == _MISC:
        return "|".join(key for key, value in attributes.items() if not value)
    return xpos if name == _XPOS else attributes.get(name, "")


def _styles(source: Source) -> dict[str, tags.Style]:
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for _, line in source.lines():
        columns = line.rstrip().split("\t")
        if len(columns) == 10 and columns[0].isdecimal():
            attributes = misc.attributes(columns[9])
            for name in [*filter(attributes.get, attributes), _MISC, _XPOS]:
                if len(values[name]) < _MOST_VALUES:
                    values[name][cell(name, columns[4], attributes)] += 1
    found = {}
    for name, counts in values.items():
        is_usual = name != "Entity" and bool(names.usual("tags", [name]))
        style = tags.style_of(counts, may_be_bare=is_usual or name == source.level)
        tagged = [each for each in counts if each not in tags.OUTSIDE]
        is_clean = is_usual or (style and all(tags.parse(each, style) for each in tagged))
        if style and is_clean and tags.labels_in(counts, style):
            found[name] = style
    return found
