import shutil

import pytest
import torch

import detectors
from detectors.kinds.quick.encoder import FrozenEncoder, frozen_encoder
from spans import InputError, Sentence
from tests.support.corpus import toy_sentences


def test_a_sentence_is_encoded_once_even_by_another_process(tiny_encoder, monkeypatch):
    sentences = [Sentence(["a", "fox", "once"]), Sentence(["a"] * 60)]
    first = FrozenEncoder(tiny_encoder).vectors(sentences)
    again = FrozenEncoder(tiny_encoder)
    monkeypatch.setattr(again, "_states", lambda _: pytest.fail("it was encoded again"))
    assert all(map(torch.equal, again.vectors(sentences), first))
    assert [(*each.shape, each.element_size()) for each in first] == [(3, 144, 1), (60, 144, 1)]


def test_only_quick_does_without_dev_and_it_notices_a_changed_encoder(tiny_encoder, tmp_path):
    import transformers

    with pytest.raises(InputError, match="needs dev"):
        detectors.train("bilstm", toy_sentences(5))
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    detectors.train("quick", toy_sentences(5), encoder=str(folder), epochs=1).save(tmp_path / "model")
    assert detectors.load(tmp_path / "model").dev_f1 is None

    transformers.BertModel(transformers.BertConfig.from_pretrained(folder)).save_pretrained(folder)
    frozen_encoder.cache_clear()
    with pytest.raises(InputError, match="has changed since"):
        detectors.load(tmp_path / "model")
