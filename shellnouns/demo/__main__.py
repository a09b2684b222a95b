"""In `articles.txt`, # names an article. [Brackets] hold an antecedent, and {role|braces} its anaphor."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from shellnouns.demo import FILE
from spans import Sentence, formats, language

_MARKUP = re.compile(r"\[|\]|\{(\w+)\||\}")


def read(name: str, marked: str) -> list[Sentence]:
    with TemporaryDirectory() as folder:
        (file := Path(folder, f"{name}.txt")).write_text(_MARKUP.sub("", marked), encoding="utf-8")
        sentences = list(language.require_parses(formats.read(file), "en", "the demo"))
    starts = accumulate((len(sentence.text) for sentence in sentences), initial=0)
    tokens = [
        (base + start, index, token)
        for index, (sentence, base) in enumerate(zip(sentences, starts, strict=False))
        for token, (start, _) in enumerate(sentence.offsets)
    ]

    def place(first: int, last: int) -> list[int]:
        inside = [(index, token) for start, index, token in tokens if first <= start < last]
        return [inside[0][0], inside[0][1], inside[-1][1] + 1]

    marks = list(_marks(marked))
    found = {sign: [at for mark, at, _ in marks if mark == sign] for sign in "[]{}"}
    roles = [role for mark, _, role in marks if mark == "{"]
    for role, *bounds in zip(roles, *found.values(), strict=True):
        (other, *words), (own, *span) = place(*bounds[:2]), place(*bounds[2:])
        entry = {"span": span, "antecedent": [other - own, *words], "role": role}
        sentences[own].extra.setdefault("anaphors", []).append(entry)
    return sentences


def _marks(marked: str) -> Iterator[tuple[str, int, str]]:
    """Each markup character, with its offset in the plain text."""
    removed = 0
    for found in _MARKUP.finditer(marked):
        yield found[0][0], found.start() - removed, found[1]
        removed += len(found[0])


if __name__ == "__main__":
    _, *parts = re.split(r"^# (.+)\n", FILE.with_name("articles.txt").read_text("utf-8"), flags=re.MULTILINE)
    articles = (
        sentence for name, text in zip(parts[::2], parts[1::2], strict=True) for sentence in read(name, text)
    )
    FILE.write_bytes(b"".join(formats.write(articles, "jsonl")))
