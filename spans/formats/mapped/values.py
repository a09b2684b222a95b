"""Find the spans in a field's value, however a tool has nested them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spans.errors import InputError
from spans.formats import names, unread
from spans.formats.records import structured

_DEEPEST = 12


class Found(NamedTuple):
    """A span as the file gives it. One given only by its words has no `bounds`."""

    bounds: tuple[int, int] | None
    label: str = ""
    quote: str | None = None
    in_tokens: bool = False  # Whether the names of the bounds say that they count tokens.


# Each annotator's spans. The name is empty where the value names nobody.
Answers = dict[str, list[Found]]


def whole_number(value: object) -> int | None:
    """Spreadsheets give numbers as text, and pandas writes 3 as 3.0."""
    if isinstance(value, str):
        found = re.fullmatch(r"\s*(-?[0-9]{1,12})([.,]00?)?\s*", value)
        return int(found[1]) if found else None
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def annotator_name(value: object, field: str) -> str:
    """A number alone would not say what it is. doccano's and Label Studio's users are numbered or named."""
    if isinstance(value, dict):
        value = value.get("id", value.get("name"))
    name = "" if value is None else str(value).strip()
    number = whole_number(value) if len(name) < 10 and name[:1] != "0" else None
    if name and (number is not None or field in ("annotator", "user")):
        return f"annotator-{name if number is None else number}"
    return name


class SpanFinder:
    """Reads the values of one field. `chosen` has the names that the user gave to the parts of a span."""

    def __init__(self, field: str, chosen: Mapping[str, Sequence[str]]) -> None:
        self._field, self._chosen = field, chosen
        self.met_refusal = self.met_score = False  # In the value that was read last.

    def answers(self, value: object, text: str) -> Answers:
        """Raises `InputError` at anything that is not a span."""
        answers: Answers = {}
        self.met_refusal = self.met_score = False
        for annotator, span in self._walk(structured(value), text, "", "", 0):
            answers.setdefault(annotator, []).extend([span] if span else [])
        return answers

    def _walk(
        self, value: Any, text: str, annotator: str, label: str, depth: int, *, in_object: bool = False
    ) -> Iterator[tuple[str, Found | None]]:
        """A span of `None` says only that the annotator has answered."""
        if value is None or value == "" or value == [] or value == {}:
            return
        if (
            depth > _DEEPEST
            or not isinstance(value, str | list | dict)
            or (depth == 0 and isinstance(value, str))
        ):
            raise self._not_a_span(value)
        if isinstance(value, str):
            yield annotator, Found(None, label, value)
        elif isinstance(value, dict):
            yield from self._walk_object(value, text, annotator, label, depth)
        elif span := self._from_list(value, text, label, may_be_pair=depth > 0 and not in_object):
            yield annotator, span
        else:
            for each in value:
                yield from self._walk(each, text, annotator, label, depth + 1)

    def _walk_object(
        self, value: dict[str, Any], text: str, annotator: str, label: str, depth: int
    ) -> Iterator[tuple[str, Found | None]]:
        if cause := unread.unusable_position(value):
            raise InputError(cause)
        if any(names.is_refused(name, value[name]) for name in names.usual("status", value)):
            self.met_refusal = True
            return
        self.met_score |= any(
            type(value.get(name)) is float and value[name] < 1 for name in ("score", "confidence")
        )
        if field := self._name("annotator", value) or self._name("maybe annotator", value):
            annotator = annotator_name(value[field], field)
            yield annotator, None
        start = self._name("start", value) or self._name("token start", value)
        if start and isinstance(value[start], list):  # Hugging Face stores a list of objects as lists.
            lists = {name: each for name, each in value.items() if isinstance(each, list)}
            if len(set(map(len, lists.values()))) > 1:
                raise self._not_a_span(value)
            spans = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
            yield from self._walk(spans, text, annotator, label, depth + 1)
        elif spans_here := self._from_object(value, text, label):
            yield from ((annotator, span) for span in spans_here)
        else:
            yield from self._walk_wrapper(value, text, annotator, label, depth)

    def _walk_wrapper(
        self, value: dict[str, Any], text: str, annotator: str, label: str, depth: int
    ) -> Iterator[tuple[str, Found | None]]:
        """An object that holds spans: under a name such as "entities", or by label, or by annotator."""
        nested = {name: each for name, each in value.items() if isinstance(each, list | dict)}
        inner = [name for name in names.usual("spans", nested) if not names.usual("label", [name])]
        inner += [name for name in nested if name in ("value", "values", "result", "points", "data")]
        if inner:
            own_labels = self._labels(value) if "points" in inner else []
            for name in inner:
                for own in own_labels or [label]:
                    yield from self._walk(nested[name], text, annotator, own, depth + 1, in_object=True)
            return
        if not nested and not all(isinstance(each, str | None) for each in value.values()):
            raise self._not_a_span(value)
        for name, each in (nested or value).items():
            if isinstance(each, str) and name in text and each not in text:
                yield annotator, Found(None, each, name)  # {"Ann": "PER"}
                continue
            found = list(self._walk(each, text, annotator, "", depth + 1, in_object=True))
            if isinstance(each, dict) or names.usual("spans", [name]):
                yield from found
            elif any(span and span.label for _, span in found):
                yield from ((own or annotator or name, span) for own, span in found)
            elif found:
                yield from ((own, span and span._replace(label=name)) for own, span in found)
            elif any(map(self._has_labels, nested.values())):
                yield name, None  # This annotator marked nothing.

    def _has_labels(self, value: object) -> bool:
        return isinstance(value, list) and any(
            self._name("label", each) if isinstance(each, dict) else isinstance(each, list) and len(each) > 2
            for each in value
        )

    def _from_list(self, value: list[Any], text: str, label: str, *, may_be_pair: bool) -> Found | None:
        """[0, 3, "PER"], with the label or the words in any position, or ["Ann", "PER"]."""
        if any(isinstance(each, list | dict) for each in value):
            return None
        strings = [each for each in value if isinstance(each, str)]
        if len(strings) == len(value):
            if not may_be_pair or len(strings) != 2 or (strings[0] in text) == (strings[1] in text):
                return None
            quote, label = strings if strings[0] in text else strings[::-1]
            return Found(None, label, quote)
        numbers = [whole_number(each) for each in value if not isinstance(each, str)]
        start, end = [*numbers, None][:2]
        if start is None or end is None or len(strings) > 2 or len(value) > 5:
            raise self._not_a_span(value)
        if len(strings) == 2:
            starts_with_words = strings[0] in text or (strings[1] not in text and value[0] == strings[0])
            quote, label = strings if starts_with_words else strings[::-1]
            return Found((start, end), label, quote)
        if not strings and len(numbers) == 3 and numbers[2] is not None:
            return Found((start, end), str(numbers[2]))
        return Found((start, end), strings[0] if strings else label)

    def _from_object(self, value: dict[str, Any], text: str, label: str) -> list[Found]:
        labels = self._labels(value) or [label]
        candidates = [self._name("quote", value), *names.usual("maybe quote", value)]
        strings = [name for name in candidates if name and isinstance(value[name], str)]
        # "entity" is the words in some files and the label in others.
        quoted = next((n for n in strings if n in ("text", candidates[0]) or value[n] in text), None)
        if labels == [""] and isinstance(value.get("entity"), str) and quoted not in (None, "entity"):
            labels = [value["entity"]]
        bounds, in_tokens = self._bounds(value)
        if bounds is None and quoted is None and labels != [label]:
            quoted = next(iter(strings), None)
        if bounds is None and (quoted is None or not value[quoted]):
            return []
        if bounds and labels == [""] and quoted is None and isinstance(value.get("entity"), str):
            labels = [value["entity"]]
        return [Found(bounds, each, value[quoted] if quoted else None, in_tokens) for each in labels]

    def _bounds(self, value: dict[str, Any]) -> tuple[tuple[int, int] | None, bool]:
        for unit in ("", "token "):
            start, end = self._name(f"{unit}start", value), self._name(f"{unit}end", value)
            if start and end and (value[start], value[end]) != (None, None):
                return self._pair([value[start], value[end]], value), bool(unit)
        start = self._name("start", value) or ("offset" if "offset" in value else None)
        if start and "length" in value:
            first, length = self._pair([value[start], value["length"]], value)
            return (first, first + length), False
        for name in ("span", "offset", "offsets", "indices", "position", "range"):
            if isinstance(pair := value.get(name), list) and pair:
                return self._pair(pair[0] if len(pair) == 1 else pair, value), False
        if start and value[start] is not None:
            raise self._not_a_span(value)
        return None, False

    def _pair(self, pair: object, value: object) -> tuple[int, int]:
        match list(map(whole_number, pair)) if isinstance(pair, list) else None:
            case [int(start), int(end)]:
                return start, end
        raise self._not_a_span(value)

    def _labels(self, value: dict[str, Any]) -> list[str]:
        fields = filter(None, [self._name("label", value), *names.usual("label", value)])
        given = next((value[name] for name in fields if value[name] not in (None, "", [])), None)
        labels = given if isinstance(given, list) else [given]
        return [str(each) for each in labels if type(each) in (str, int)]

    def _name(self, role: str, value: Mapping[str, Any]) -> str | None:
        wanted = [names.key(name) for name in self._chosen.get(role, ())]
        chosen = [name for name in value if names.key(name) in wanted] if wanted else []
        return next(iter(chosen or names.usual(role, value)), None)

    def _not_a_span(self, value: object) -> InputError:
        shown = json.dumps(value, ensure_ascii=False, default=str)
        return InputError(
            f'{shown:.60} in "{self._field}" is not [start, end, label] or a like form of span; see --field'
        )
