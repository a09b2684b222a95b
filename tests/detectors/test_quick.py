import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from diskcache import Cache

import detectors
from detectors.kinds.quick.encoder import FrozenEncoder, _loaded, frozen_encoder
from spans import InputError, Sentence
from tests.support.corpus import toy_sentences


def test_a_sentence_is_encoded_once_even_by_another_process(tiny_encoder, monkeypatch):
    sentences = [Sentence(["a", "fox", "once"]), Sentence(["a"] * 60)]
    first = FrozenEncoder(tiny_encoder).encode(sentences)
    again = FrozenEncoder(tiny_encoder)
    monkeypatch.setattr(again, "_read", lambda _: pytest.fail("it was encoded again"))
    assert all(map(torch.equal, again.encode(sentences), first))
    assert [(*each.shape, each.element_size()) for each in first] == [(3, 148, 1), (60, 148, 1)]


def test_only_quick_does_without_dev_and_it_notices_a_changed_encoder(tiny_encoder, tmp_path):
    import transformers

    with pytest.raises(InputError, match="needs dev"):
        detectors.train("bilstm", toy_sentences(5))
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    detectors.train("quick", toy_sentences(5), encoder=str(folder), epochs=1).save(tmp_path / "model")
    assert detectors.load(tmp_path / "model").dev_f1 is None

    transformers.BertModel(transformers.BertConfig.from_pretrained(folder)).save_pretrained(folder)
    _loaded.cache_clear()
    with pytest.raises(InputError, match="has changed since"):
        detectors.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: [file.unlink() for file in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: os.truncate(folder / "model.safetensors", 5000), "could not be loaded"),
        (shutil.rmtree, "not a folder"),
    ],
)
def test_a_damaged_encoder_is_refused(tiny_encoder, tmp_path, damage, cause):
    damage(shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    with pytest.raises(InputError, match=cause):
        FrozenEncoder(str(tmp_path / "encoder"))


def test_offline_an_encoder_that_was_never_downloaded_is_refused(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="cannot be reached"):
        FrozenEncoder("nobody/nothing")


def test_threads_get_the_same_vectors_from_a_cache_with_no_room(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("TILEATTACK_VECTOR_CACHE", str(tmp_path))
    monkeypatch.setenv("TILEATTACK_VECTOR_CACHE_MB", "0")
    sentences = list(toy_sentences(40))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: frozen_encoder(tiny_encoder).encode(sentences), "ab")
    assert all(map(torch.equal, first, second))
    assert len(Cache(tmp_path)) == 0
