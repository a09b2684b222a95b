from dataclasses import replace

import pytest

import detectors
from detectors.decoding import Scheme, Thresholds, tune
from spans import InputError, Sentence, Span, from_brackets
from spans.scoring import score
from tests.support.corpus import marks, toy_sentences

LABELS = ("ANIMAL", "PLACE")


def train(kind, labels=("", ""), **options):
    return detectors.train(kind, toy_sentences(150, 0, labels), toy_sentences(30, 1, labels), **options)


def f1(detector, labels=("", "")):
    test = list(toy_sentences(50, 2, labels))
    found = detector.detect(replace(s, gold=None) for s in test)
    return score(zip(found, (s.gold for s in test), strict=True)).f1


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    train("bilstm", epochs=3).save(folder)
    return folder


@pytest.mark.parametrize("kind", detectors.KINDS)
def test_each_kind_learns_labelled_nested_spans_and_is_the_same_once_saved(
    kind, english_model, tiny_encoder, tmp_path
):
    updates = []
    encoder = tiny_encoder if detectors.KINDS[kind].takes_encoder else None
    trained = train(kind, LABELS, encoder=encoder, epochs=8, report=updates.append)
    assert f1(trained, LABELS) > (60 if kind == "dep" else 85)
    assert kind == "dep" or any(update.dev_f1 for update in updates)

    trained.save(tmp_path / "model")
    assert {file.suffix for file in (tmp_path / "model").iterdir()} <= {".json", ".safetensors"}
    loaded = detectors.load(tmp_path / "model")
    assert f1(loaded, LABELS) == pytest.approx(f1(trained, LABELS), abs=2 if kind == "transformer" else 0)

    long = Sentence(from_brackets("a fox saw a goat . " * 100)[0])
    assert max(span.end for span in next(loaded.detect([long], "high-recall"))) > 550
    assert len(list(loaded.detect([Sentence([" "]), Sentence(["👩‍🌾", "x" * 500])]))) == 2


def test_training_is_seeded_and_stops_early(tmp_path):
    def weights(name, seed):
        updates = []
        train("bilstm", seed=seed, report=updates.append).save(tmp_path / name)
        assert updates[-1].step < updates[-1].steps
        return (tmp_path / name / "model.safetensors").read_bytes()

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_a_detector_knows_what_it_was_trained_on(saved):
    seen = detectors.load(saved).trained_on
    assert all(sentence in seen for sentence in [*toy_sentences(150, 0), *toy_sentences(30, 1)])
    assert Sentence(["a", "b", "c", "d", "e", "f", "g", "h", "i"]) not in seen


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "model.safetensors is missing"),
        ("model.safetensors", "x", "has changed"),
        ("detector.json", "{", "cannot be read"),
        ("detector.json", None, "not a saved detector"),
        ("detector.json", '{"format": 9, "files": {}}', "format 9"),
        ("detector.json", '{"format": 1, "files": {}}', "damaged"),
    ],
)
def test_a_damaged_model_gets_a_clear_message(saved, tmp_path, name, content, message):
    detectors.load(saved).save(tmp_path / "copy")
    (tmp_path / "copy" / name).unlink()
    if content:
        (tmp_path / "copy" / name).write_text(content)
    with pytest.raises(InputError, match=message):
        detectors.load(tmp_path / "copy")


def test_saving_never_replaces_other_files(saved, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(InputError, match=r"thesis\.tex"):
        detectors.load(saved).save(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


def test_what_cannot_be_trained(tmp_path):
    with pytest.raises(InputError, match='no "gold"'):
        detectors.train("bilstm", [Sentence(["a"])], toy_sentences(3))
    with pytest.raises(InputError, match='publishes no model for the language "zu"'):
        train("compact", language="zu")
    with pytest.raises(InputError, match="could not be loaded"):
        train("transformer", encoder=str(tmp_path))
    with pytest.raises(InputError, match="only the kind quick or transformer takes an encoder"):
        train("bilstm", encoder=str(tmp_path))


def test_the_scheme_comes_from_the_gold():
    candidates = {Span(0, 3): 0.9, Span(0, 1): 0.8, Span(2, 4): 0.7, Span(4, 5): 0.3}
    flat, nested = (
        Scheme.of([Sentence(list("abc"), gold=marks(gold))]) for gold in ("[a] [b c]", "[a [b]] c")
    )
    assert list(flat.decode(candidates, 0.5)) == [Span(0, 3)]
    assert list(nested.decode(candidates, 0.5)) == [Span(0, 3), Span(0, 1)]


def test_thresholds():
    scores = [0.9, 0.8, 0.6, 0.5, 0.4, 0.3, 0.1]
    candidates = {Span(index, index + 1): value for index, value in enumerate(scores)}
    dev = Sentence(list("abcdefg"), gold=marks("[a] [b] c d e [f] g"))
    thresholds, best = tune(Scheme([""], True, False), [candidates], [dev])
    assert (thresholds, best) == (Thresholds(pytest.approx(0.7), pytest.approx(0.2)), 80)
    assert thresholds.centred(0.7) == 0.5
