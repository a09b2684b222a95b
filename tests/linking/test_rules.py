"""Matching, scoring, merging and the linker, without a site."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness.linkers import NOISY, PERFECT, Document, strategies
from linking import demo, gold, linker, merging, rules
from linking.answers import NEW, NOT_ASKED, NOTHING, Mention, chains_of, from_chains, from_rows, to_spans
from linking.entities import Entities
from linking.merging import Votes
from linking.text import Text
from spans import Document as Story
from spans import Sentence, chains
from tests.support.linking import FOX, LONG, sentences

A, B, C, D, E = MENTIONS = [Mention(at, at + 1) for at in range(5)]
partitions = st.lists(st.integers(0, 3), min_size=5, max_size=5).map(
    lambda ids: from_chains(
        [m for m, own in zip(MENTIONS, ids, strict=True) if own == each] for each in set(ids)
    )
)


def with_gold(lines):
    text = Text(lines)
    return text, gold.of(text)


def stories():
    return [with_gold(each.sentences) for each in Story.group(demo.sentences())]


def merged(*passages):
    (scored,) = merging.merge([passages]).documents
    answer = {mention: reply for each in scored for mention, (reply, _) in each.items()}
    return [chain for chain in chains_of(answer, MENTIONS) if len(chain) > 1]


def test_two_links_match_when_they_name_the_same_entity():
    theirs = {A: NEW, B: A, C: B, D: NEW, E: NOT_ASKED}
    assert rules.matches({C: A, D: A, E: NEW}, theirs, {}) == {C: True, D: False}
    assert rules.matches({C: A}, {C: B}, {}) == {C: False}
    assert rules.matches({C: A}, {C: B}, {B: A}) == {C: True}
    assert rules.matches({C: NEW}, {C: NOTHING}, {}) == {C: False}


@given(partitions)
def test_new_to_everything_never_pays_and_never_wins(theirs):
    mine = dict.fromkeys(MENTIONS, NEW)
    earned = rules.points(mine, rules.verdicts(mine, theirs, {}, MENTIONS))
    assert earned <= 0
    assert rules.outcome(earned, rules.points_to_win(theirs, MENTIONS)) != "won"


def test_points():
    answer = {A: NEW, B: A, C: NEW, D: NEW, E: D}
    assert rules.points(answer, rules.verdicts(answer, answer | {E: NEW}, {}, MENTIONS)) == 2 + 1 - 1
    assert rules.points(answer, rules.verdicts(answer, answer, {}, MENTIONS, changed=[E])) == 2 + 1 - 1
    assert rules.points_to_win(answer, MENTIONS) == 3


@given(partitions)
def test_an_answer_survives_storage_and_a_unanimous_crowd(answer):
    assert from_rows(to_spans(answer)) == answer
    halves = [{m: answer[m] for m in some} for some in (MENTIONS[:2], MENTIONS[2:])]
    expected = [chain for chain in chains_of(answer, MENTIONS) if len(chain) > 1]
    for names in ("a", "abc"):
        assert merged(*(Votes(dict.fromkeys(names, half)) for half in halves)) == expected


def test_votes_for_different_mentions_of_an_earlier_chain_add_up():
    later = Votes({"a": {D: A}, "b": {D: B}, "c": {D: NEW}, "d": {D: NEW}, "e": {D: NEW}})
    assert merged(Votes({"a": {A: NEW, B: A}}), later) == [[A, B, D]]
    assert merged(Votes({"a": {A: NEW, B: NEW}}), later) == []
    assert merged(Votes({}, known={A: NEW, B: A}), later) in ([[A, D]], [[B, D]])


def test_one_wrong_link_joins_no_two_earlier_chains():
    first = Votes({"a": {A: NEW, B: NEW}})
    assert merged(first, Votes({"a": {C: A, D: C}, "b": {C: B, D: C}})) in ([[A, C, D]], [[B, C, D]])


def test_nobody_votes_against_a_mention_that_they_never_saw():
    old = {A: NEW, C: A}
    assert merged(Votes({"a": old, "b": old, "c": old, "d": {A: NEW, B: A, C: B}})) == [[A, B, C]]
    old = {A: NEW, C: NEW}
    assert merged(Votes({"a": old, "b": old, "c": old, "d": {A: NEW, B: NEW, C: B}})) == [[B, C]]


def test_one_careful_player_outweighs_two_who_have_often_been_wrong():
    right, lazy = {A: NEW, B: A, C: B}, dict.fromkeys([A, B, C], NEW)
    history = [[Votes({"a": right, "b": right, "c": right, "x": lazy, "y": lazy})]] * 10
    found = merging.merge([*history, [Votes({"a": right, "x": lazy, "y": lazy})]])
    assert [reply for reply, _ in found.documents[-1][0].values()] == [NEW, A, B]


def test_a_mention_that_most_call_no_entity_leaves_its_chain():
    votes = {"a": {A: NEW, B: A, C: B}, "b": {A: NEW, B: NOTHING, C: A}, "c": {A: NEW, B: NOTHING, C: A}}
    assert merged(Votes(votes)) == [[A, C]]


@given(st.lists(st.integers(1, 400), min_size=1, max_size=40))
def test_passages_hold_every_sentence_once_and_stay_near_their_size(lengths):
    text = Text([Sentence(["w"] * length) for length in lengths])
    parts = text.passages()
    assert [each for part in parts for each in part.sentences] == text.sentences
    assert [part.start for part in parts] == [0, *(part.end for part in parts[:-1])]
    assert all(len(part.tokens) <= 225 + max(lengths) / 2 or len(part.sentences) == 1 for part in parts)


def test_short_sentences_make_passages_of_about_150_words():
    parts = Text([Sentence(["w"] * 10 + ["."]) for _ in range(100)]).passages()
    assert {len(part.sentences) for part in parts} <= {14, 15}


def test_the_english_linker_beats_string_matches_and_skips_few_real_links():
    def score(language):
        found = [(linker.link(text, list(answer), language), answer) for text, answer in stories()]
        pairs = [(chains_of({m: g.reply for m, g in each.items()}, a), chains_of(a, a)) for each, a in found]
        skipped = [a[m] for each, a in found for m, guess in each.items() if guess.is_plainly_new]
        return chains.score(pairs).conll, skipped

    (english, skipped), (strings, _) = score("en"), score("xx")
    assert english > strings + 5
    assert skipped.count(NEW) >= 0.9 * len(skipped) > 3


def test_string_matches_link_the_same_words_and_say_nothing_of_the_rest():
    text, answer = with_gold(sentences(["[Le loup]1 voit [Anne]2 .", "[Elle]2 fuit [le loup]1 ."]))
    played = {text.words(m): g.reply for m, g in linker.link(text, list(answer), "fr").items() if g.is_played}
    assert played == {"Le loup": NEW, "le loup": Mention(0, 2)}


@given(st.lists(st.text(min_size=1, max_size=3), min_size=1, max_size=6), st.sampled_from(["en", "xx"]))
def test_the_linker_takes_any_tokens_and_any_nesting(tokens, language):
    spans = [Mention(a, b) for a in range(len(tokens)) for b in range(len(tokens), a, -1)]
    for mention, guess in linker.link(Text([Sentence(tokens)]), spans, language).items():
        assert guess.reply == NEW or guess.reply.place() < mention.place()


def test_an_entity_is_offered_by_its_name_and_found_by_any_wording():
    text, answer = with_gold(sentences(FOX))
    entities = Entities(answer, {mention: text.words(mention) for mention in answer})
    assert list(map(text.words, entities.offered([]))) == ["A fox", "a badger", "a lantern"]
    assert list(map(text.words, entities.search(" HE"))) == ["He", "her", "She"]


def test_simulated_players_join_a_document_and_a_crowd_beats_one_of_them():
    def score(player, size, read):
        chance, documents = random.Random(0), [Document(*each, "xx") for each in read]
        plays = [zip(*(player.play(each, chance) for _ in range(size)), strict=True) for each in documents]
        found = merging.merge([[Votes(dict(zip("abcde", each, strict=False))) for each in p] for p in plays])
        answers = [{m: to for each in scored for m, (to, _) in each.items()} for scored in found.documents]
        return chains.score(
            (chains_of(answer, a), chains_of(a, a)) for answer, (_, a) in zip(answers, read, strict=True)
        ).conll

    assert score(PERFECT, 1, [with_gold(sentences(LONG)), *stories()]) == pytest.approx(100)
    assert score(NOISY, 5, stories() * 3) > score(NOISY, 1, stories() * 3) + 5


def test_careful_play_pays_best():
    points = strategies(stories(), random.Random(0))
    for opponent in points["careful"]:
        assert max(points, key=lambda name: points[name][opponent]) == "careful"
    assert max(points["new_to_everything"].values()) <= 0
