"""A frozen encoder, whose token vectors are computed once and then kept in a cache on disk."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import torch
from diskcache import Cache
from platformdirs import user_cache_path
from torch import Tensor

from detectors.neural.int8 import quantise
from detectors.neural.network import best_device, minibatches
from detectors.neural.pretrained import CALIBRATION, Pieces, layers_of, load_pretrained, padded, pieces_of
from spans import InputError, Sentence

CACHE_MEGABYTES = 1000
# A token's vector joins its states at these shares of the encoder's depth. The layers above are dropped.
_DEPTHS = 5 / 12, 7 / 12, 3 / 4
# Vectors are standardised, and then stored as one byte for each number, in steps of this size.
STEP = 1 / 24
_MINIBATCH_PIECES = 512
_LOADING = threading.Lock()


class FrozenEncoder:
    def __init__(self, name: str) -> None:
        model, self._tokenizer, self._settings = load_pretrained(name)
        layers = layers_of(model)
        self._depths = [max(round(share * len(layers)), 1) for share in _DEPTHS]
        del layers[self._depths[-1] :]
        self.size: int = len(_DEPTHS) * model.config.hidden_size
        # The embeddings tell encoders apart, whatever their names or folders are.
        probe = model.get_input_embeddings().weight[:1000].detach().numpy().tobytes()
        last = b"".join(each.detach().numpy().tobytes() for each in layers[-1:].parameters())
        self.fingerprint = hashlib.sha256(probe + last).hexdigest()[:16]

        self._running = threading.Lock()  # A site encodes from several threads.
        self._model = model.eval().to(best_device())
        sample = [self._pieces(Sentence(text.split())) for text in CALIBRATION]
        states = self._states(sample)
        self._centre, self._scale = states.mean(0), states.std(0).clamp(min=1e-3)
        if best_device().type == "cpu" and torch.backends.quantized.engine != "none":
            quantise(model, lambda: self._states(sample))

    def vectors(self, sentences: Sequence[Sentence], tick: Callable[[], None] = lambda: None) -> list[Tensor]:
        """For each sentence, (tokens, size) as int8. Multiply by `STEP`. Each minibatch calls `tick`."""
        keys = [self._key(sentence) for sentence in sentences]
        with Cache(cache_folder(), size_limit=cache_megabytes() * 10**6) as cache:
            stored = [cache.get(key) for key in keys]
            wanted = {i: self._pieces(sentences[i]) for i, found in enumerate(stored) if found is None}
            order, sizes = list(wanted), [sum(map(len, pieces.windows)) for pieces in wanted.values()]
            for minibatch in minibatches(
                sorted(range(len(order)), key=sizes.__getitem__), sizes, _MINIBATCH_PIECES
            ):
                tick()
                indices = [order[each] for each in minibatch]
                standard = (self._states([wanted[index] for index in indices]) - self._centre) / self._scale
                packed = (standard / STEP).round().clamp(-127, 127).to(torch.int8)
                for index, rows in zip(
                    indices, torch.split(packed, [len(wanted[i].first) for i in indices]), strict=True
                ):
                    stored[index] = cache[keys[index]] = rows.numpy().tobytes()
        return [torch.frombuffer(bytearray(each), dtype=torch.int8).view(-1, self.size) for each in stored]

    def _pieces(self, sentence: Sentence) -> Pieces:
        return pieces_of(sentence, self._tokenizer, self._settings)

    def _key(self, sentence: Sentence) -> str:
        read = json.dumps([self.fingerprint, _DEPTHS, STEP, sentence.tokens, sentence.spaces[:-1]])
        return hashlib.sha256(read.encode()).hexdigest()

    def _states(self, minibatch: list[Pieces]) -> Tensor:
        """(tokens, size): the mean of each token's first and last piece."""
        ids, mask, (a, i, b, j) = (
            each.to(best_device()) for each in padded(minibatch, self._settings["pad"])
        )
        with self._running, torch.no_grad():
            hidden = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return (
            torch.cat([hidden[depth][a, i] + hidden[depth][b, j] for depth in self._depths], dim=1).cpu() / 2
        )


def cache_folder() -> Path:
    return Path(os.environ.get("TILEATTACK_VECTOR_CACHE") or user_cache_path("tileattack") / "vectors")


def cache_megabytes() -> int:
    given = os.environ.get("TILEATTACK_VECTOR_CACHE_MB") or str(CACHE_MEGABYTES)
    if not given.isdecimal():
        raise InputError(f'TILEATTACK_VECTOR_CACHE_MB must be a whole number of megabytes, not "{given}"')
    return int(given)


def frozen_encoder(name: str) -> FrozenEncoder:
    """Loading takes seconds, so the last two encoders stay loaded: a site may serve two languages."""
    with _LOADING:
        return _loaded(name)


_loaded = lru_cache(maxsize=2)(FrozenEncoder)
