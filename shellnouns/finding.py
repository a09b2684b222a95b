"""Find the anaphoric uses of shell nouns in a document (Kolhatkar et al. 2013, section 3)."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spans import Parse, Sentence, Span

CLASSES = ("factual", "linguistic", "mental", "modal", "eventive", "circumstantial")
DEFAULT_NOUNS = {
    "fact": "factual",
    "reason": "factual",
    "issue": "mental",
    "decision": "mental",
    "question": "linguistic",
    "possibility": "modal",
}
DEFAULT_DETERMINERS = ("this",)
REASONS = {
    "duplicate": "repeats an earlier passage",
    "cataphoric": "what it stands for follows it",
    "nothing-before": "nothing comes before it",
    "not-abstract": "not the abstract sense of the noun",
    "modifier": "only modifies another noun",
    "not-determiner": "the first word is a conjunction or a pronoun",
}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAX_MODIFIERS = 4
_PLURAL_DETERMINERS = _words("these those")
_IRREGULAR_PLURALS = {"phenomenon": "phenomena", "criterion": "criteria"}
_AUXILIARIES = _words(
    "is are was were be been being has have had do does did can could may might must shall should will would"
)
_PREPOSITIONS = _words(
    "of in on at by for from with without about to into over under after before against between despite "
    "behind beyond during through upon as like"
)
# Without a parse, any word but these is accepted as a modifier between the determiner and its noun.
_NEVER_MODIFIERS = (
    _AUXILIARIES
    | _PREPOSITIONS
    | _words(
        "a an the this that these those my your his her its our their no any some every each i you he she it "
        "we they me him us them who which what when where why how whether if because not n't 's ’s than so"
    )
)
_COORDINATORS = _words("and or but ,")
_JOINERS = _COORDINATORS | _words('- " “ ”')
_CLAUSE_INTRODUCERS = _words(
    "say says said think thinks thought believe believes believed know knows knew argue argues argued "
    "so such suggest suggests suggested claim claims claimed insist insists insisted hope hopes hoped"
)
_MASS_NOUNS = _words(
    "reason truth evidence information knowledge advice news belief doubt fear hope change experience "
    "failure success policy practice theory"
)
_COMPOUNDS = {
    "question": _words("mark marks time paper papers master"),
    "decision": _words("maker makers making tree trees"),
    "fact": _words("sheet sheets check checks checker checkers checking finding file"),
    "issue": _words("number numbers tracker date price"),
}
_PUBLICATIONS = _words(
    "magazine journal newsletter newspaper bulletin gazette review quarterly comic periodical digest "
    "stamps shares bonds stock"
)
_EDITION_MODIFIERS = _words(
    "special monthly weekly quarterly anniversary inaugural double print spring summer autumn winter "
    "january february march april june july august september october november december week month"
)
_EDITION_CONTEXT = _words(
    "page pages cover subscribers subscriber subscription newsstands editorial articles essays magazine"
)


class Use(NamedTuple):
    """`sentence` is an index into the document. `dropped` is a key of `REASONS`, or empty if it is kept.

    `noun` is the listed form, even for a plural. `digest` is a signed 64-bit hash of the use, its sentence
    and the sentence before, which ignores case, spacing and punctuation.
    """

    sentence: int
    span: Span
    noun: str
    dropped: str
    digest: int


def find_uses(
    document: Sequence[Sentence], nouns: Collection[str], determiners: Collection[str]
) -> list[Use]:
    """Return every use of a listed determiner with a listed noun, kept or dropped, in reading order."""
    singulars = {noun.lower(): noun for noun in nouns}
    plurals = {_plural(form): noun for form, noun in singulars.items()}
    forms = {word: _forms_after(word, singulars, plurals) for word in map(str.lower, determiners)}
    uses: list[Use] = []
    seen: set[int] = set()
    before = ""
    for index, sentence in enumerate(document):
        for phrase in _phrases(sentence, forms):
            digest = _digest(before, phrase)
            dropped = _reason_to_drop(phrase, opens_document=not before) or "duplicate" * (digest in seen)
            seen.add(digest)
            uses.append(Use(index, Span(phrase.start, phrase.head + 1), phrase.noun, dropped, digest))
        before = _letters(sentence.tokens) or before
    return uses


@dataclass
class _Phrase:
    sentence: Sentence
    words: list[str]
    start: int
    head: int
    noun: str

    def word(self, token: int) -> str:
        return self.words[token] if 0 <= token < len(self.words) else ""


def _plural(noun: str) -> str:
    if noun.endswith("is"):
        return noun[:-2] + "es"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return _IRREGULAR_PLURALS.get(noun) or noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def _forms_after(determiner: str, singulars: dict[str, str], plurals: dict[str, str]) -> dict[str, str]:
    if determiner in _PLURAL_DETERMINERS:
        return plurals | {form: noun for form, noun in singulars.items() if form.endswith("s")}
    return singulars if determiner in ("this", "that") else plurals | singulars


def _phrases(sentence: Sentence, forms: dict[str, dict[str, str]]) -> Iterator[_Phrase]:
    words = [token.lower() for token in sentence.tokens]
    for start, determiner in enumerate(words):
        if determiner not in forms:
            continue
        nouns, head = forms[determiner], None
        for token in range(start + 1, min(len(words), start + _MAX_MODIFIERS + 2)):
            if words[token] in nouns and (head is not None or _only_modifiers(sentence, words, start, token)):
                head = token  # Of adjacent nouns, the last is the head: "this decision question".
            elif head is not None or words[token] in forms:
                break
        if head is not None:
            yield _Phrase(sentence, words, start, head, nouns[words[head]])


def _only_modifiers(sentence: Sentence, words: list[str], start: int, head: int) -> bool:
    """Whether only modifiers lie between the determiner at `start` and the noun at `head`."""
    between = range(start + 1, head)
    if not between:
        return True
    if words[start + 1] in _COORDINATORS or words[head - 1] in _COORDINATORS:
        return False
    if parse := sentence.parse:
        return parse.heads[start] >= head and parse.relation(start) == "det"
    plain = [words[at] for at in between if "-" not in (words[at - 1], words[at], words[at + 1])]
    return all(word in _JOINERS or ((word.isalnum() or "-" in word) and _may_modify(word)) for word in plain)


def _may_modify(word: str) -> bool:
    looks_like_a_verb = word.endswith("s") and not word.endswith(("ss", "us", "ics", "is"))
    return word not in _NEVER_MODIFIERS and not looks_like_a_verb


def _reason_to_drop(phrase: _Phrase, opens_document: bool) -> str:
    if _lacks_a_determiner(phrase):
        return "not-determiner"
    if _is_modifier(phrase):
        return "modifier"
    if _is_publication(phrase):
        return "not-abstract"
    if _is_cataphoric(phrase):
        return "cataphoric"
    return "nothing-before" if opens_document and not _follows_a_clause(phrase) else ""


def _lacks_a_determiner(phrase: _Phrase) -> bool:
    """Whether "that" is a conjunction or pronoun here, as in "she said that reason would prevail"."""
    before = phrase.word(phrase.start - 1)
    if phrase.word(phrase.start) != "that" or before in _PREPOSITIONS:
        return False
    # Parsers get this wrong. The noun decides: "said that decision was wrong" does have a determiner.
    if before in _CLAUSE_INTRODUCERS and phrase.word(phrase.head) in _MASS_NOUNS:
        return True
    parse = phrase.sentence.parse
    return parse is not None and parse.relation(phrase.start) != "det"


def _is_modifier(phrase: _Phrase) -> bool:
    head, sentence = phrase.head, phrase.sentence
    following = phrase.word(head + 1)
    if following == "-" and not sentence.spaces[head] and phrase.word(head + 2).isalpha():
        return not sentence.spaces[head + 1]
    if parse := sentence.parse:
        return parse.relation(head) == "compound" and parse.heads[head] > head
    return following in _COMPOUNDS.get(phrase.noun.lower(), ())


def _is_publication(phrase: _Phrase) -> bool:
    if phrase.noun.lower() != "issue":
        return False
    if _EDITION_MODIFIERS.intersection(phrase.words[phrase.start : phrase.head]):
        return True
    if phrase.word(phrase.head + 1) == "of":
        name_start = phrase.head + 2 + (phrase.word(phrase.head + 2) in ("the", "our", "your"))
        is_title = phrase.word(name_start) and phrase.sentence.tokens[name_start].istitle()
        # A common noun after the capitalised word rules out a title: "this issue of American debt".
        noun_follows = phrase.word(name_start + 1).isalpha() and _is_common_noun(phrase, name_start + 1)
        names_publication = _PUBLICATIONS.intersection(phrase.words[name_start : name_start + 3])
        return bool(names_publication or (is_title and not noun_follows))
    after_preposition = phrase.word(phrase.start - 1) in ("in", "of")
    return after_preposition and bool(_EDITION_CONTEXT.intersection(phrase.words))


def _is_common_noun(phrase: _Phrase, token: int) -> bool:
    if parse := phrase.sentence.parse:
        return parse.pos[token] == "NOUN" and phrase.sentence.tokens[token].islower()
    return phrase.sentence.tokens[token].islower() and _may_modify(phrase.words[token])


def _is_cataphoric(phrase: _Phrase) -> bool:
    head, parse = phrase.head, phrase.sentence.parse
    following, second = phrase.word(head + 1), phrase.word(head + 2)
    if following in (":", "whether") or (following in ("of", ",") and second in ("whether", "namely")):
        return True
    if following != "that" or not second.isalnum():
        return False
    if parse:
        # A relative "that" is an argument of its clause: "this decision that angered them".
        return parse.relation(head + 1) == "mark"
    return second not in _AUXILIARIES and not second.endswith("ed")


def _follows_a_clause(phrase: _Phrase) -> bool:
    if parse := phrase.sentence.parse:
        subjects = (token for token in range(phrase.start) if parse.relation(token) in ("nsubj", "nsubjpass"))
        return any(parse.heads[subject] != _clause_head(parse, phrase.head) for subject in subjects)
    return any(word in _COORDINATORS or word == ";" for word in phrase.words[2 : phrase.start])


def _clause_head(parse: Parse, token: int) -> int:
    """Return the nearest token at or above this one that has a subject, or else the root."""
    while parse.heads[token] >= 0 and not any(
        parse.relation(child).startswith("nsubj") for child in parse.children[token]
    ):
        token = parse.heads[token]
    return token


def _letters(tokens: Sequence[str]) -> str:
    return "".join(filter(str.isalnum, "".join(tokens))).casefold()


def _digest(before: str, phrase: _Phrase) -> int:
    parts = before, _letters(phrase.words[: phrase.start]), _letters(phrase.words[phrase.start :])
    return int.from_bytes(hashlib.blake2b("|".join(parts).encode(), digest_size=8).digest(), signed=True)
