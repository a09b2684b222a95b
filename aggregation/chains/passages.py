"""A passage with fixed mentions, and each annotator's chains over them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from spans import InputError
from spans.chains import joined

MAX_MENTIONS = 1000  # Every pair is weighed, so the work grows with the square of this.


class Mention(NamedTuple):
    sentence: int
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """A chain lists indices into `mentions`. An annotator may leave out the chains of one mention."""

    sentences: list[list[str]]
    mentions: list[Mention]
    annotations: dict[str, list[list[int]]]

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Passage":
        """Raises `InputError`. An annotator's chains that share a mention are joined."""
        sentences, given, annotations = (
            record.get(name) for name in ("sentences", "mentions", "annotations")
        )
        if not _is_list_of_lists(sentences, str):
            raise InputError('"sentences" must be a list of lists of tokens')
        if not _is_list_of_lists(given, int) or any(len(row) != 3 for row in given or ()):
            raise InputError('"mentions" must be a list of [sentence, start, end]')
        assert isinstance(sentences, list)
        mentions = [Mention(*row) for row in given or ()]
        if len(mentions) > MAX_MENTIONS:
            raise InputError(
                f"this passage has {len(mentions):,} mentions, and the limit is {MAX_MENTIONS:,}"
            )
        for sentence, start, end in mentions:
            if not (0 <= sentence < len(sentences) and 0 <= start < end <= len(sentences[sentence])):
                raise InputError(f"the mention {[sentence, start, end]} is not within a sentence")
        if not isinstance(annotations, dict | None):
            raise InputError('"annotations" must map each annotator to a list of chains')
        for name, chains in (annotations or {}).items():
            if not _is_list_of_lists(chains, int) or any(
                not 0 <= i < len(mentions) for c in chains for i in c
            ):
                raise InputError(f'the chains of "{name}" must be lists of indices into "mentions", from 0')
        return cls(
            sentences, mentions, {name: joined(chains) for name, chains in (annotations or {}).items()}
        )

    def words(self, mention: Mention) -> tuple[str, ...]:
        return tuple(map(str.casefold, self.sentences[mention.sentence][mention.start : mention.end]))


def as_passages(given: Iterable[Passage | Mapping[str, Any]]) -> list[Passage]:
    return [each if isinstance(each, Passage) else Passage.from_record(each) for each in given]


def _is_list_of_lists(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(
        isinstance(row, list | tuple) and all(type(each) is kind for each in row) for row in value
    )
