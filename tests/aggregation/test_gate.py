from dataclasses import replace

from aggregation import SpanModel
from aggregation.gate import held_out_gain, share_of_exact_edges
from spans import Span
from tests.support.corpus import toy_sentences
from tests.support.crowd import judged


def gain_from_a_perfect_detector(sentences):
    crowd = judged(toy_sentences(sentences), 2)
    plain = [replace(each, gold=None) for each in crowd]
    helped = [replace(each, gold=None, detectors={"d": dict.fromkeys(each.gold, 0.9)}) for each in crowd]
    return held_out_gain(SpanModel.fit(plain), SpanModel.fit(helped), helped)


def test_a_gain_is_surer_with_more_sentences():
    few, many = map(gain_from_a_perfect_detector, (40, 640))
    assert many.points > 3 * many.standard_error > 0
    assert 2.5 < few.standard_error / many.standard_error < 6


def test_nothing_is_gained_where_nothing_can_be_held_out():
    crowd = judged(toy_sentences(30), 1)
    model = SpanModel.fit(crowd)
    assert held_out_gain(model, model, crowd) == (0, 0)


def test_edges_are_judged_only_where_the_learner_was_near_a_wanted_span():
    wanted = [Span(0, 5, "A"), Span(6, 9, "A"), Span(12, 13, "A")]
    relabelled, inside_it, too_short, elsewhere = Span(0, 5, "B"), Span(1, 2), Span(6, 7), Span(10, 11)
    assert share_of_exact_edges([([relabelled, inside_it, too_short, elsewhere], wanted)]) == 0.5
    assert share_of_exact_edges([([], wanted)]) == 0
