"""Which sentences a detector was trained on, without their text."""

import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from spans import Sentence

_SIZE = 6
# A shorter sentence ("Thank you.") recurs by chance, so it counts as seen only in its own document.
_DISTINCTIVE_TOKENS = 8


@dataclass(frozen=True)
class Fingerprints:
    _prints: frozenset[bytes]

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Fingerprints":
        return cls(frozenset(map(_fingerprint, sentences)))

    @classmethod
    def decode(cls, text: str) -> "Fingerprints":
        packed = base64.b64decode(text)
        return cls(frozenset(packed[start : start + _SIZE] for start in range(0, len(packed), _SIZE)))

    def encode(self) -> str:
        return base64.b64encode(b"".join(sorted(self._prints))).decode()

    def __contains__(self, sentence: Sentence) -> bool:
        return _fingerprint(sentence) in self._prints


def _fingerprint(sentence: Sentence) -> bytes:
    doc = sentence.doc if len(sentence.tokens) < _DISTINCTIVE_TOKENS else ""
    return hashlib.blake2b(json.dumps([doc, sentence.tokens]).encode(), digest_size=_SIZE).digest()
