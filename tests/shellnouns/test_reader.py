import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from shellnouns import ranker
from shellnouns.ranker import Place, reading
from shellnouns.ranker.model import spans_of, trees_of
from shellnouns.ranker.reader_output import Reading
from shellnouns.ranker.training import train_reading
from spans import InputError
from tests.support.cases import SHIPPED, WELLS, best, case


def pointing_at(start, end):
    """Return a fake reader that sees only the first sentence, and is certain of its answer there."""

    def read(case):
        length = len(case.sentences[0].tokens)
        starts, ends = (np.where(np.arange(length) == at, 0.0, -20.0) for at in (start, end - 1))
        pieces = {(0, at): (at, at) for at in range(length)}
        return Reading(pieces, starts, ends, np.zeros(length), np.zeros((length, 2), np.float32))

    return read


def test_a_reader_learns_to_revise_the_ranking_and_survives_retraining(english_model):
    phrase = replace(WELLS, antecedent=Place(0, 4, 6))
    trained = train_reading(replace(SHIPPED, reader=pointing_at(4, 6)), [phrase] * 5, precision=1)
    assert best(trained, WELLS) == phrase.antecedent
    assert best(replace(trained, reader=reading.never), WELLS) == best(SHIPPED, WELLS)
    assert best(ranker.train([], [WELLS], start=trained), WELLS) == phrase.antecedent
    with pytest.raises(InputError, match="could read no case"):
        train_reading(SHIPPED, [phrase], precision=1)


def test_what_the_reader_did_not_see_has_no_features(english_model):
    spans = spans_of(WELLS, list(trees_of(WELLS.sentences)))
    features = pointing_at(4, 6)(WELLS).features(WELLS, spans)
    assert {place.sentence for place, row in zip(spans, features, strict=True) if row.any()} == {0}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A folder that stands in for the downloaded model."""
    monkeypatch.setattr("shellnouns.ranker.roberta.fetch", lambda: tmp_path)
    monkeypatch.setattr(reading, "PRETRAINED", reading.Pretrained())
    return tmp_path


def test_a_missing_model_is_logged_once_and_ranking_continues(english_model, hub, caplog):
    assert list(replace(SHIPPED, reader=reading.always).rank([WELLS] * 2)) == list(SHIPPED.rank([WELLS] * 2))
    assert caplog.text.count("Ranking less accurately") == 1


def test_the_model_is_tried_again_and_reads_as_far_back_as_fits(hub):
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    assert (reading.always(WELLS), "could not be loaded" in reading.PRETRAINED.problem) == (None, True)
    reading.PRETRAINED.try_again()
    letters = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *ByteLevel.alphabet()]
    vocabulary = {letter: index for index, letter in enumerate(letters)}
    transformers.RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(hub)
    config = transformers.RobertaConfig(vocab_size=len(letters), hidden_size=12, intermediate_size=4)
    transformers.RobertaForQuestionAnswering(config).save_pretrained(hub)

    read = reading.always(case("Rain " * 400, "It froze 🥶 .", "[This fact]A hurt", "Later ."))
    assert {(0, 399), (1, 2), (2, 2)} <= set(read.pieces)
    assert not {(0, 0), (3, 0)} & set(read.pieces)
    assert read.pieces[2, 1][1] - read.pieces[2, 1][0] == len("fact") - 1
    assert read.similarity[read.pieces[2, 1][0]] == pytest.approx(1)
    assert set(read.names()) < set(SHIPPED.reading)
    assert reading.always(case("[This fact]A " + "extraordinarily " * 40)) is None


def test_parsed_sentences_load_no_model(monkeypatch):
    monkeypatch.delenv(reading.SWITCH)
    code = (
        "import sys; from shellnouns.ranker import *; from spans import Parse, Sentence; "
        "sentence = Sentence(['this'], parse=Parse([-1], ['root'], ['PRON'])); "
        "case = Case([sentence] * 2, Place(1, 0, 1), 'this'); "
        "list(train([], [case]).rank([case])); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"huggingface_hub", "spacy", "torch"} & set(loaded.stdout.split())


def test_the_environment_overrules_the_choice_of_reader(monkeypatch):
    assert ranker.load(reader=reading.always).reader is reading.never
    monkeypatch.setenv(reading.SWITCH, "yes")
    with pytest.raises(InputError, match='must be "always" or "never"'):
        ranker.load()
