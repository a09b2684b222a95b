"""What a page needs to show a passage on tiles, and to search for an earlier entity."""

from collections.abc import Collection, Mapping
from typing import Any

from linking import passages
from linking.answers import NOT_ASKED, Answer, Mention
from linking.entities import Entities
from linking.models import Passage, WithMentions
from linking.passages import Before
from linking.text import Text

_MOST_FOUND = 20
_CONTEXT_TOKENS = 6


def of(shown: WithMentions, passage: Passage, answer: Answer, before: Before, search: str) -> dict[str, Any]:
    """`shown` is the passage, or a round on it. `search` is the address that answers with `found`."""
    answer = before.applying(answer, shown.words)
    data = on_tiles(passages.text_of(passage), shown.words, shown.questions, answer)
    last = before.passages[-1:]
    text_so_far = "".join(each.text for one in last for each in passages.text_of(one.passage).sentences)
    offers = {
        str(mention): _in_neutral_order(before.entities, passage.likely.get(str(mention), ()))
        for mention in shown.words
    }
    named = {name for names in offers.values() for name in names}.union(
        reply for reply in answer.values() if isinstance(reply, Mention) and reply in before.words
    )
    return data | {
        "before": text_so_far.strip(),
        "search": search if last else "",
        "offers": {mention: list(map(str, names)) for mention, names in offers.items()},
        "earlier": {str(mention): _earlier(mention, before.entities) for mention in named},
    }


def on_tiles(
    text: Text, words: Mapping[Mention, str], asked: Collection[Mention], answer: Answer
) -> dict[str, Any]:
    """For a passage with nothing before it. `linking-chains.js` describes the fields."""
    return {
        "tokens": text.tokens,
        "mentions": [
            {
                "id": str(each),
                "start": each.start - text.start,
                "end": each.end - text.start,
                "words": words[each],
            }
            for each in words
        ],
        "asked": list(map(str, asked)),
        "answers": {str(mention): str(reply) for mention, reply in answer.items() if reply != NOT_ASKED},
        "before": "",
        "search": "",
        "offers": {},
        "earlier": {},
    }


def found(before: Before, query: str) -> list[dict[str, Any]]:
    """The earlier mentions that match, each with the words around it."""
    texts, results = dict[int, Text](), []
    for mention in before.entities.search(query[:200])[:_MOST_FOUND]:
        home = before.passage_of(mention)
        assert home is not None
        if (at := home.passage.pk) not in texts:
            texts[at] = passages.text_of(home.passage)
        index, span = texts[at].locate(mention)
        sentence, last = texts[at].sentences[index], len(texts[at].sentences[index].tokens) - 1
        left, start = (sentence.offsets[max(span.start - back, 0)][0] for back in (_CONTEXT_TOKENS, 0))
        end, right = (sentence.offsets[min(span.end - 1 + on, last)][1] for on in (0, _CONTEXT_TOKENS))
        around = [sentence.text[left:start], sentence.text[end:right]]
        results.append({"id": str(mention), "around": around} | _earlier(mention, before.entities))
    return results


def _in_neutral_order(entities: Entities, likely: Collection[str]) -> list[Mention]:
    """The latest first. In the linker's order, the first would give away the Pipeline AI's reply."""
    names = entities.offered(map(Mention.parse, likely))
    return sorted(names, key=lambda name: -entities.of[name].mentions[-1].start)


def _earlier(mention: Mention, entities: Entities) -> dict[str, Any]:
    name, mentions = entities.of.get(mention, (mention, [mention]))
    return {"words": entities.words[mention], "entity": str(name), "mentions": len(mentions)}
