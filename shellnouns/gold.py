"""Gold that comes in a file. The anaphor's line lists it under `anaphors`:

{"span": [start, end], "antecedent": [offset, start, end], "role": "check"}
"""

from collections.abc import Iterator
from dataclasses import replace

from shellnouns.models import Anaphor
from shellnouns.passages import Passage
from shellnouns.ranker.case_file import read_cases
from spans import InputError, Notices, Sentence
from spans.formats import Source

FIELD = "anaphors"
# The paper's word for what the game calls a tutorial.
_ROLES = {role: role for role in Anaphor.Role.values} | {"training": Anaphor.Role.TUTORIAL.value}


def text_alone(sentence: Sentence, source: Source) -> Sentence:
    """Check an imported sentence's anaphors, and drop its spans, which a shell-noun task does not use."""
    try:
        _check_line(sentence)
    except InputError as error:
        raise source.error(error, sentence.line) from None
    if sentence.gold or sentence.annotations:
        source.notice("this kind of task takes only the text, so the spans are not stored", sentence.line)
    return replace(sentence, gold=None, annotations={}, detectors={}, spans=None)


def _check_line(sentence: Sentence) -> None:
    entries = sentence.extra.get(FIELD, [])
    if not isinstance(entries, list):
        raise InputError(f'"{FIELD}" must be a list')
    for entry in entries:
        match entry:
            case {"span": [int(start), int(end)], "antecedent": [int(), int(first), int(last)]}:
                if not (0 <= start < end <= len(sentence.tokens) and 0 <= first < last):
                    raise InputError(f'a span in "{FIELD}" is empty, or lies outside the sentence')
                if entry.get("role", "evaluation") not in list(_ROLES):
                    raise InputError(f'a role in "{FIELD}" is not one of {", ".join(_ROLES)}')
            case _:
                raise InputError(
                    f'each of "{FIELD}" needs "span": [start, end] and "antecedent": [offset, start, end]'
                )


def anaphors_in(text: dict[int, Sentence], role: str | None, notices: Notices) -> Iterator[Anaphor]:
    """The anaphors that a document's lines list. `role` is for the entries that give none."""
    for pk, sentence in text.items():
        for entry in sentence.extra.get(FIELD, ()):
            start, end = entry["span"]
            anaphor = Anaphor(sentence_id=pk, start=start, end=end, digest=0, reviewed=True)
            anaphor.noun = str(entry.get("noun") or sentence.tokens[end - 1]).lower()
            if Passage.within(anaphor, text).holds(entry["antecedent"]):
                anaphor.gold = entry["antecedent"]
                anaphor.role = _ROLES.get(entry.get("role") or role or "", Anaphor.Role.EVALUATION)
            else:
                where = f"{sentence.doc}, sentence {sentence.number}"
                notices.add("a gold antecedent lies outside its document, so it is left out", where)
            yield anaphor


def from_cases(source: Source, role: str) -> Iterator[Sentence]:
    """Read a file in the format of `tileattack antecedents`, as one document for each case."""
    for number, (record, case) in enumerate(read_cases(source, answered=True), 1):
        assert case.antecedent is not None
        (own, start, end), (other, first, last) = case.anaphor, case.antecedent
        entry = {
            "span": [start, end],
            "antecedent": [other - own, first, last],
            "noun": case.noun,
            "role": role,
        }
        for index, sentence in enumerate(case.sentences):
            extra = {FIELD: [entry]} if index == own else {}
            yield replace(
                sentence, doc=f"{record.get('doc') or source.stem}, case {number}", number=index, extra=extra
            )
