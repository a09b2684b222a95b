"""The ranker's fixed word lists (kinds of noun, reporting verbs) and a simple stemmer."""

from functools import lru_cache

PRONOUN, OTHER = "pronoun", "other"

# Coarser than Schmid's classes of shell nouns: only the distinctions that affect the antecedent's form.
_KINDS = {
    PRONOUN: "this that it these those which both",
    "question": "question query issue puzzle mystery dilemma doubt",
    "proposition": """
        accusation admission allegation announcement answer argument assertion assessment assumption belief
        charge claim comment complaint concept concern conclusion conjecture contention conviction criticism
        declaration definition discovery doctrine estimate evidence expectation explanation fact fear finding
        guess hypothesis idea impression information insight interpretation intuition judgement judgment
        knowledge law lesson message myth news notion objection observation opinion perception perspective
        point position possibility prediction premise principle proposition quote realisation realization
        reason reasoning remark report result revelation rule ruling rumor rumour sentiment speculation stance
        statement suspicion testimony theorem theory thesis thought truth understanding view warning
    """,
    "plan": """
        advice agreement aim ambition approach attempt challenge choice commitment decision demand desire
        dream duty effort goal hope idea initiative intention job method mission objective obligation offer
        opportunity option order plan pledge policy practice procedure project promise proposal purpose
        recommendation request requirement responsibility solution strategy suggestion tactic task technique
    """,
}
# A noun that is listed twice keeps its first kind.
_KIND_OF = {noun: kind for kind, nouns in reversed(_KINDS.items()) for noun in nouns.split()}
_ENDINGS = """
    ications ication ations ation itions ition sions sion ments ment ances ance ences ence ions ion ings ing
    ied ies als al ure ed es s e y
"""
_REPORTING = """
    according add admit announce argue assert assume believe claim conclude contend declare demonstrate
    explain feel felt guess hypothesize imply indicate insist know knew mean meant note observe predict
    propose report reveal said say says show shown speculate state suggest suppose tell think told wrote
"""
_IRREGULAR = {
    "chose": "choice",
    "choose": "choice",
    "chosen": "choice",
    "found": "finding",
    "think": "thought",
    "ask": "question",
    "asks": "question",
    "asked": "question",
    "asking": "question",
    "lost": "loss",
    "died": "death",
    "sold": "sale",
    "grew": "growth",
    "won": "victory",
}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def singular(noun: str) -> str:
    noun = noun.lower()
    if noun in _KIND_OF or not noun.endswith("s") or noun.endswith(("ss", "is", "us")):
        return noun
    return noun[:-3] + "y" if noun.endswith("ies") else noun[: -2 if noun.endswith(("ches", "sses")) else -1]


def kind_of(noun: str) -> str:
    return _KIND_OF.get(singular(noun), OTHER)


def is_reporting(word: str) -> bool:
    """Whether the word introduces what somebody says or thinks."""
    return stem(word) in _REPORTING_STEMS


def are_related(word: str, noun: str) -> bool:
    """Whether two lower-case words seem to share a root, as "decided" and "decision" do."""
    one, other = stem(word), stem(noun)
    shared = max(4, len(one) - 2, len(other) - 2)
    return one[:shared] == other[:shared] and len(one) >= 3


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    ending = next((e for e in _ENDINGS.split() if word.endswith(e) and len(word) - len(e) >= 3), "")
    return word.removesuffix(ending)


_REPORTING_STEMS = frozenset(map(stem, _REPORTING.split()))
