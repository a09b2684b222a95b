"""Recast a treebank's short sentences as lines of dialogue, for the shipped detectors to train on.

The training genres have almost no direct speech. So a parser's usual mistakes on it, such as reading a
vocative as an apposition, would otherwise never be seen and corrected. Lines are built in bracket notation.
The templates and word lists were written and labelled by a model.
"""

import random
from collections.abc import Sequence

from spans import Sentence, Span, from_brackets, to_brackets
from spans.parse import ROOT
from spans.sentence import join_tokens

_LONGEST_CLAUSE, _LONGEST_PHRASE = 18, 5
_QUOTES = ["“”", "“”", "‘’", '""', "''"]
_INTERJECTIONS = [
    "Oh",
    "Ah",
    "Well",
    "Yes",
    "No",
    "Why",
    "Alas",
    "Now",
    "Please",
    "Come",
    "Indeed",
    "Oh dear",
]
TITLES = ["Mr.", "Mrs.", "Miss", "Sir", "Lady", "Uncle", "Aunt", "Master"]
_ADDRESSES = [
    *("sir", "madam", "ma'am", "miss", "Mother", "Father", "Mamma", "Papa", "Uncle", "Doctor", "Sergeant"),
    *("child", "boy", "girl", "man", "friend", "brother", "sister", "dear", "darling", "ladies", "children"),
    *("old man", "young lady", "little one", "[my] dear", "[my] lord", "[my] boy", "[my] friend", "[my] son"),
    *("[my] good woman", "[my] poor child", "[your] Majesty"),
]
_SPEAKERS = ["the king", "the old man", "the boy", "the lady", "the fox", "[his] wife", "[her] father"]
_SPEECH_VERBS = ["said", "said", "said", "cried", "replied", "answered", "asked", "whispered", "thought"]
# Each {} takes a noun phrase of the treebank.
_QUESTIONS = [
    *("[What] did {} say", "[What] does {} mean", "[What] is {}", "[Who] is {}", "[Who] are [you]"),
    *(
        "[What] has {} done",
        "[What] shall [I] do with {}",
        "[What] do [you] think of {}",
        "[Whom] did {} see",
    ),
    *("[What] was {} talking about", "[Who] gave [you] {}", "With [whom] did {} go", "[Which] is {}"),
    *("[[Whose] fault] is {}", "[[Whose] name] was on {}", "Where is {}", "Have [you] seen {}"),
    *("Do [you] know [who] took {}", "Can [you] tell [me] [who] {} is", "[Which one] did {} choose"),
]
_ORDERS = ["Bring [me] {}", "Look at {}", "Tell [me] about {}", "Take {}", "Do n't forget {}", "Listen to {}"]
_OPENERS = {
    *("the", "a", "this", "that", "there", "it", "he", "she", "we", "you", "they", "his", "my", "in", "if"),
    *("and", "but", "so", "is", "are", "how", "why"),
    *(frame.split()[0].strip("[]").lower() for frame in _QUESTIONS + _ORDERS),
}
_JOINS_THE_WORD_BEFORE = {*",.!?;:)”’", "n't", "'s", "'m", "'d", "'ll", "'re", "'ve"}


def compose(treebank: Sequence[Sentence], count: int, rng: random.Random) -> list[Sentence]:
    """Return `count` lines with gold. The treebank's sentences need gold and Universal Dependencies."""
    clauses = [sentence for sentence in treebank if _is_short_clause(sentence)]
    questions = [question for clause in clauses if (question := _without_subject(clause))]
    phrases, names = phrases_and_names(treebank)
    lines = []
    for _ in range(count):
        choice = rng.random()
        if choice < 0.55:
            clause = rng.choice(clauses)
            words, stop = to_brackets(clause.tokens[:-1], clause.gold or ()), clause.tokens[-1]
        elif choice < 0.7:
            words, stop = f"[{rng.choice(['Who', 'What'])}] {rng.choice(questions)}", "?"
        else:
            frames, stop = (_QUESTIONS, "?") if choice < 0.88 else (_ORDERS, ".")
            words = rng.choice(frames).format(rng.choice(phrases))
        line = _quoted(_addressed(words, names, rng), stop, names, rng)
        tokens, gold = from_brackets(line.replace("'", "’") if line[0] in "“‘" else line)
        # Some corpora come tokenised, with a space after every token.
        lines.append(typeset(tokens, gold) if rng.random() < 0.8 else Sentence(tokens, gold=gold))
    return lines


def typeset(tokens: list[str], gold: list[Span]) -> Sentence:
    """Return the sentence with its punctuation spaced as in print. spaCy's parser reads the spacing."""
    opens = [
        token in ("“", "‘", "(") or (token in ('"', "'") and tokens[:index].count(token) % 2 == 0)
        for index, token in enumerate(tokens)
    ]
    joins = [
        not is_opening and token.replace("’", "'") in _JOINS_THE_WORD_BEFORE | {'"', "'"}
        for token, is_opening in zip(tokens, opens, strict=True)
    ]
    gaps = ["" if a or b else " " for a, b in zip(opens, [*joins[1:], False], strict=True)]
    return Sentence(tokens, *join_tokens(tokens, gaps), gold=gold)


def _addressed(words: str, names: list[str], rng: random.Random) -> str:
    """Perhaps add a vocative, and perhaps an interjection."""
    name = rng.choice(names)
    address = f"[{rng.choice([name, f'{rng.choice(TITLES)} {name}', *rng.choices(_ADDRESSES, k=2)])}]"
    if (choice := rng.random()) < 0.35:
        words = f"{words} , {address}"
    elif choice < 0.5:
        words = f"{address} , {_continuing(words)}"
    if rng.random() < 0.2:
        words = f"{rng.choice(_INTERJECTIONS)} , {_continuing(words)}"
    brackets = len(words) - len(words.lstrip("["))
    return words[: brackets + 1].upper() + words[brackets + 1 :]


def _quoted(words: str, stop: str, names: list[str], rng: random.Random) -> str:
    """Add the final punctuation, and usually quotation marks and a speaker."""
    opening, closing = tuple(rng.choice(_QUOTES))
    verb, speaker = rng.choice(_SPEECH_VERBS), rng.choice([rng.choice(names), rng.choice(_SPEAKERS)])
    if stop == "." and rng.random() < 0.25:
        stop = "!"
    quote = f"{opening} {words} {stop} {closing}"
    before_speaker = f"{opening} {words} {',' if stop == '.' else stop} {closing}"
    return rng.choice(
        [
            f"{words} {stop}",
            quote,
            f"{before_speaker} {verb} [{speaker}] .",
            f"{before_speaker} [{rng.choice(['he', 'she', 'I', speaker])}] {verb} .",
            f"[{rng.choice(['He', 'She', rng.choice(names)])}] {verb} {rng.choice(',:')} {quote}",
        ]
    )


def _continuing(words: str) -> str:
    """Lower-case the first word, unless it may be a name."""
    first = words.split()[0].strip("[]")
    return words.replace(first, first.lower(), 1) if first.lower() in _OPENERS else words


def _is_short_clause(sentence: Sentence) -> bool:
    *words, stop = sentence.tokens
    return (
        2 <= len(words) <= _LONGEST_CLAUSE
        and stop in (".", "?", "!")
        and _is_plain(words)
        and all(span.end <= len(words) for span in sentence.gold or ())
    )


def _is_plain(words: Sequence[str]) -> bool:
    return not any(character in '[]{}()"“”‘' for word in words for character in word) and "'" not in words


def _without_subject(clause: Sentence) -> str | None:
    """The rest of a statement that begins with its subject, as in "… opened [the door]"."""
    parse, gold = clause.parse, clause.gold or []
    subject = max((span for span in gold if span.start == 0), key=lambda span: span.end, default=None)
    if not (parse and parse.tags and subject) or parse.tags[subject.end] not in ("VBD", "VBZ", "MD"):
        return None
    if ROOT not in (parse.heads[subject.end], parse.heads[parse.heads[subject.end]]):
        return None
    return _excerpt(clause, Span(subject.end, len(clause.tokens) - 1))


def phrases_and_names(treebank: Sequence[Sentence]) -> tuple[list[str], list[str]]:
    """Short noun phrases, and the words of the names that are subjects, which are mostly people's."""
    phrases, names = [], set()
    for sentence in treebank:
        parse = sentence.parse
        assert parse is not None
        for span in sentence.gold or ():
            words = sentence.tokens[span.start : span.end]
            if span.width > _LONGEST_PHRASE or not _is_plain(words):
                continue
            if span.start and parse.pos[span.start] == "DET":
                phrases.append(_excerpt(sentence, span))
            elif parse.deps[span.start] == "nsubj" and set(parse.pos[span.start : span.end]) == {"PROPN"}:
                names |= {word for word in words if word.isalpha() and word.istitle()}
    return phrases, sorted(names)


def _excerpt(sentence: Sentence, part: Span) -> str:
    inside = [span for span in sentence.gold or () if part.start <= span.start and span.end <= part.end]
    shifted = [Span(span.start - part.start, span.end - part.start) for span in inside]
    return to_brackets(sentence.tokens[part.start : part.end], shifted)
