from hypothesis import given
from hypothesis import strategies as st

from spans import Span
from spans.mistakes import Kind, diagnose
from tests.support.corpus import marks, parsed

SENTENCE = parsed(
    "a/DET/det/3 green/ADJ/amod/3 bin/NOUN/nsubj/7 of/ADP/case/6 Ann/PROPN/nmod:poss/6 pears/NOUN/nmod/3 "
    "fell/VERB/root/0"
)
GOLD = marks("[a green bin of [[Ann] pears]] fell")


def test_the_head_decides_which_span_was_meant():
    assert diagnose(SENTENCE, Span(2, 3), GOLD) == (Kind.BARE_NOUN, Span(0, 6))
    assert diagnose(SENTENCE, Span(5, 6), GOLD) == (Kind.OWNER, Span(4, 6))
    assert diagnose(SENTENCE, Span(1, 6), GOLD) == (Kind.DETERMINER, Span(0, 6))


def test_mistakes_typical_of_a_detector():
    first = parsed(
        "First/PROPN/compound/2 Art/PROPN/nsubj/3 filled/VERB/root/0 it/PRON/obj/3 "
        "with/ADP/case/6 figs/NOUN/nmod/4"
    )
    gold = marks("First [Art] filled [it] with [figs]")
    assert [diagnose(first, mark, gold).kind for mark in marks("[First Art] filled [it with figs]")] == [
        Kind.INITIAL_CAPITAL,
        Kind.ATTACHMENT,
    ]


spans = st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda b: b[0] < b[1]).map(lambda b: Span(*b))


@given(spans, st.sets(spans, max_size=4))
def test_every_wrong_mark_is_classified(mark, gold):
    mistake = diagnose(SENTENCE, mark, gold)
    assert (mistake is None) == (mark in gold)
    if mistake:
        assert (mistake.kind == Kind.STRAY) == (not any(mark.overlaps(span) for span in gold))
        assert mistake.meant is None or mistake.meant in gold
