"""The chains that a file gives as `entity_ids`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from linking.answers import Answer, Mention, from_chains, in_order
from linking.text import Text
from spans import Document, InputError, entity_ids, formats


def answer_of(text: Text, mentions: Iterable[Mention]) -> Answer:
    """For these mentions of a whole document. One without an id is new."""
    ids = {
        text.mention(index, (start, end)): entity
        for index, sentence in enumerate(text.sentences)
        for start, end, entity in entity_ids.rows_of(sentence)
    }
    chains: dict[str | Mention, list[Mention]] = {}
    for mention in mentions:
        chains.setdefault(ids.get(mention, mention), []).append(mention)
    return from_chains(chains.values())


def of(text: Text) -> Answer:
    """The text's own gold mentions in reading order, and their chains."""
    mentions = {text.mention(at, span) for at, each in enumerate(text.sentences) for span in each.gold or ()}
    answer = answer_of(text, mentions)
    return {mention: answer[mention] for mention in in_order(mentions)}


def read(path: Path) -> Iterator[tuple[Text, Answer]]:
    """Each document of a file or a folder, with its gold."""
    for document in Document.group(formats.read(path)):
        text = Text(document.sentences)
        if not any(map(entity_ids.rows_of, text.sentences)):
            raise InputError(f'the document "{document.name}" has no coreference chains')
        yield text, of(text)
