"""Hashes of a detector's training sentences, to recognise them without storing their text."""

import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from spans import Sentence

_HASH_BYTES = 6
# A shorter sentence ("Thank you.") recurs by chance, so it counts as seen only in its own document.
_DISTINCTIVE_TOKENS = 8


@dataclass(frozen=True)
class Fingerprints:
    _hashes: frozenset[bytes]

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Fingerprints":
        return cls(frozenset(map(_fingerprint, sentences)))

    @classmethod
    def decode(cls, text: str) -> "Fingerprints":
        packed = base64.b64decode(text)
        return cls(frozenset(packed[at : at + _HASH_BYTES] for at in range(0, len(packed), _HASH_BYTES)))

    def encode(self) -> str:
        return base64.b64encode(b"".join(sorted(self._hashes))).decode()

    def __contains__(self, sentence: Sentence) -> bool:
        return _fingerprint(sentence) in self._hashes


def _fingerprint(sentence: Sentence) -> bytes:
    doc = sentence.doc if len(sentence.tokens) < _DISTINCTIVE_TOKENS else ""
    return hashlib.blake2b(json.dumps([doc, sentence.tokens]).encode(), digest_size=_HASH_BYTES).digest()
