import pytest

from aggregation import aggregate
from aggregation.heads import clusters, one_versus_rest
from spans import InputError, to_brackets
from tests.support.corpus import marks, parsed, record

CAR = "John/PROPN/poss/3 's/PART/case/1 car/NOUN/nsubj/4 is/AUX/ROOT/0 red/ADJ/acomp/4"
WHOLE, BARE = "[John 's car] is red", "John 's [car] is red"


def car(**answers):
    return parsed(CAR, annotations={name: marks(answer) for name, answer in answers.items()})


def silver(sentences, method, **options):
    return to_brackets(sentences[0].tokens, aggregate(sentences, method, **options).spans[0])


def test_the_papers_encoding():
    assert one_versus_rest("abaa") == {"a": [1, 0, 1, 1], "b": [0, 1, 0, 0]}


def test_the_papers_clusters():
    sentence = car(a=WHOLE, b="[John] 's car is red", c="[John 's car is] red", d="John 's car [is red]")
    assert [[voter.name for voter, _ in cluster] for cluster in clusters(sentence)] == [["a", "c"], ["b"]]


def test_majority_keeps_one_span_for_each_head():
    assert silver([car(a=WHOLE, b="[[John] 's car] is red", c=BARE)], "majority") == "[[John] 's car] is red"


def test_ties_follow_the_seed_and_not_the_order():
    draws = [silver([car(a=WHOLE, b=BARE)], "majority", seed=seed) for seed in range(12)]
    assert set(draws) == {WHOLE, BARE}
    assert draws == [silver([car(b=BARE, a=WHOLE)], "majority", seed=seed) for seed in range(12)]


def test_madge_trusts_one_reliable_player_over_two_poor_ones():
    history = [car(good=WHOLE, g2=WHOLE, g3=WHOLE, **{poor: BARE}) for poor in ("x", "y") for _ in range(10)]
    sentences = [car(good=WHOLE, x=BARE, y=BARE), *history]
    assert (silver(sentences, "majority"), silver(sentences, "madge")) == (BARE, WHOLE)


def test_a_detector_is_one_annotator():
    sentence = car(a=WHOLE, dep=BARE)
    sentence.detectors = {"dep": {marks(WHOLE)[0]: 0.9, marks(BARE)[0]: 0.2}}
    assert aggregate([sentence], "majority").spans == [{marks(WHOLE)[0]: 2 / 3}]


def test_heads_need_a_parse():
    with pytest.raises(InputError, match="needs a parse"):
        aggregate([record("a b", players=["[a] b"])], "madge")
