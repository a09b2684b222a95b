"""Whether an answer is one that can be stored, and how well a player has answered the hidden checks."""

import json
from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from corpora.kinds import AnsweredCheck, CheckScore
from corpora.models import Item, Task
from linking import rules
from linking.answers import CHOICES, NEW, NOT_ASKED, Answer, Mention, from_rows, reply_from
from linking.models import Passage
from linking.passages import Before
from spans import InputError, Span

# A passage holds many links, so a player who is below the bar on this many points need not do five checks.
_ENOUGH_POINTS = 40


def read(posted: str) -> Answer:
    """From a page's JSON, such as {"4-5": "0-2"}."""
    try:
        given = json.loads(posted)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not all(isinstance(reply, str) for reply in given.values()):
        raise InputError('an answer is a JSON object, such as {"4-5": "0-2"}')
    return {Mention.parse(mention): reply_from(reply) for mention, reply in given.items()}


def check_replies(answer: Answer, mentions: Collection[Mention], before: Before) -> None:
    for mention, reply in answer.items():
        if isinstance(reply, Mention):
            is_valid = reply.place() < mention.place() and (reply in mentions or before.has(reply))
        else:
            is_valid = reply in CHOICES
        if mention not in mentions or not is_valid:
            cause = _("%(mention)s cannot have the reply %(reply)s; the phrases may have changed")
            raise InputError(cause % {"mention": mention, "reply": reply})


def completed(answer: Answer, mentions: Collection[Mention], asked: Collection[Mention]) -> Answer:
    """With a reply for every mention that was shown, so that a later one is known not to have been."""
    if missing := [mention for mention in asked if mention not in answer]:
        raise InputError(_("the phrase %(mention)s has no reply") % {"mention": missing[0]})
    return dict.fromkeys(mentions, NOT_ASKED) | answer


def check_decision(task: Task, item: Item, spans: Sequence[Span]) -> None:
    passage, answer = item.sentence.passage, from_rows(spans)
    if item.retired:
        raise InputError("this passage's mentions have changed, so it has a newer item")
    if len(answer) < len(spans):
        raise InputError("a mention has two replies")
    check_replies(answer, passage.words, Before(task, passage))
    completed(answer, passage.words, passage.words)


def score_checks(task: Task, answered: Sequence[AnsweredCheck]) -> CheckScore:
    """F1 on the links, so "new" to everything scores 0. A changed reply counts as one more wrong link."""
    right = possible = 0
    for check in answered:
        answer, known = from_rows(check.answer), from_rows(check.known_answer)
        before = Before(task, Passage.objects.get(sentence__items=check.item_id))
        for mention, is_match in rules.matches(
            answer, known, before.first_mentions(answer) | before.first_mentions(known)
        ).items():
            links = sum(isinstance(each.get(mention, NEW), Mention) for each in (answer, known))
            right, possible = right + links * is_match, possible + links
        possible += check.withdrawn
    return CheckScore(right, possible, fails=possible >= _ENOUGH_POINTS and right < task.trust_bar * possible)
