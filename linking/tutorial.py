"""The tutorial: a task's own passages with the role "tutorial", or else a short lesson in English."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from corpora.crowd import tutorials
from corpora.models import Item, Player, Task
from corpora.models.items import Items
from corpora.results.adjudication import MOST_TUTORIAL_STEPS
from linking import board, gold, notation, passages
from linking.answers import NEW, NOT_A_PHRASE, NOTHING, Answer, Mention, first_mentions, from_rows
from linking.text import Text

_LESSON = (
    "[A fox]1 found [a lantern]2 .",
    "[She]1 carried [it]2 to [a badger]3 .",
    "[It] was raining , so [the old fellow]3 let [her]1 [in at] once .",
)
# By the mention's place in the lesson, what the coach says, and the reply if no chain gives it.
_HINTS = {
    2: (_("Who is “She”? Tap the earlier phrase that means the same one."), None),
    3: (_("Phrases that mean the same get one colour and number. Now, what is “it”?"), None),
    4: (_("Nobody has mentioned this one before, so press New."), None),
    5: (_("This “It” stands for no thing at all. Press Refers to nothing."), NOTHING),
    6: (_("The words may differ. What counts is who is meant."), None),
    7: (_("Any phrase of a chain will do, and so will the chain’s button below."), None),
    8: (_("Sometimes the wrong words were marked. Press Not a phrase."), NOT_A_PHRASE),
}


def items_of(task: Task) -> Items:
    return task.items.live().filter(status=Item.Status.TUTORIAL).after(None)[:MOST_TUTORIAL_STEPS]


@transaction.atomic
def record(task: Task, player: Player, *, is_finished: bool) -> None:
    tutorials.begin(task, player)
    tutorials.end(task, player, finished=is_finished)


def built_in() -> dict[str, Any]:
    """For `linking-tutorial.js`."""
    text = Text(list(map(notation.sentence, _LESSON)))
    answer = gold.of(text)
    mentions = list(answer)
    answer |= {mentions[at]: reply for at, (hint, reply) in _HINTS.items() if reply}
    data = board.on_tiles(
        text, {each: text.words(each) for each in mentions}, [mentions[at] for at in _HINTS], {}
    )
    hints = {str(mentions[at]): str(hint) for at, (hint, reply) in _HINTS.items()}
    return data | {"right": _right_replies(answer, mentions, mentions), "hints": hints}


def own(task: Task, item: Item) -> dict[str, Any]:
    passage, known = item.sentence.passage, from_rows(item.known_answer())
    before = passages.Before(task, passage)
    # There is no search here, so each right entity must be among those offered.
    passage.likely = {str(mention): [str(to)] for mention, to in known.items() if isinstance(to, Mention)}
    passage.asked = [mention for mention in passage.questions if mention in known]
    data = board.of(passage, passage, {}, before, search="")
    shown = [*map(Mention.parse, data["earlier"]), *passage.words]
    hints = dict.fromkeys(data["asked"][:1], item.hint) if item.hint else {}
    return data | {"right": _right_replies(before.answer | known, list(passage.words), shown), "hints": hints}


def _right_replies(answer: Answer, mentions: list[Mention], shown: list[Mention]) -> dict[str, list[str]]:
    first, right = first_mentions(answer), {}
    for mention in mentions:
        earlier = (other for other in shown if other.place() < mention.place())
        same = [str(other) for other in earlier if first.get(other, other) == first.get(mention)]
        reply = answer.get(mention, NEW)
        right[str(mention)] = (same or [NEW]) if isinstance(reply, Mention) else [reply]
    return right
