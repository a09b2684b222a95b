"""Read an answer from a page's form. Each raises `InputError` with what to tell the person."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from shellnouns import answers
from shellnouns.models import Question
from shellnouns.passages import Passage
from spans import InputError, Span

OWN_WORDS = "own"


def read_answer(question: Question, passage: Passage, given: Mapping[str, str]) -> Span:
    choice = given.get("choice", "")
    if question.stage == Question.Stage.SENTENCE:
        if choice not in (*map(str, passage.window), answers.NONE, answers.COMBINATION):
            raise InputError(_("Choose a sentence, or one of the two answers below the text."))
        return question.anaphor.span._replace(label=choice)
    if choice == answers.NONE:
        return Span(0, len(question.item.sentence.tokens), answers.NONE)
    if choice == OWN_WORDS:
        _offset, start, end = _words(passage, question.offset, given)
        return Span(start, end)
    for start, end in question.options:
        if choice == f"{start}-{end}":
            return Span(start, end)
    raise InputError(_("Choose one of the answers."))


def read_place(passage: Passage, given: Mapping[str, str]) -> list[int] | None:
    """A sentence and words in it, or `None` for "none of these sentences"."""
    choice = given.get("choice", "")
    if choice == answers.NONE:
        return None
    if choice not in map(str, passage.window):
        raise InputError(_("Choose the sentence that holds the right words."))
    return _words(passage, int(choice), given)


def _words(passage: Passage, offset: int, given: Mapping[str, str]) -> list[int]:
    try:
        place = [offset, int(given.get("start", "")), int(given.get("end", ""))]
    except ValueError:
        place = [offset, 0, 0]
    if not passage.holds(place):
        raise InputError(_("Tap the first tile of the words, then the last."))
    return place
