"""A frozen encoder, which describes each token once, in bytes that are then kept in a cache.

A token has a vector, and one *link* for each attention head: the other token that the head attends to most,
and how strongly. Many heads follow syntax, so the links show where phrases end, even from few examples.
"""

import hashlib
import json
import math
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from detectors.kinds.quick.cache import open_cache
from detectors.neural.int8 import quantise
from detectors.neural.network import best_device, minibatches
from detectors.neural.pretrained import CALIBRATION, Pieces, layers_of, load_pretrained, padded, pieces_of
from spans import InputError, Sentence

# A token's vector joins its states at these twelfths of the encoder's depth. The layers above are dropped.
_TWELFTHS = 5, 7, 9
# Vectors and strengths are stored as one byte for each number, in steps of this size.
STEP = 1 / 24
_WEAK_ATTENTION = 0.02  # A link's strength is log(1 + attention / this).
_CACHE_FORMAT = 2  # Raise it when the stored bytes change their meaning.
_MINIBATCH_PIECES = 512
_LOADING = threading.Lock()


class _Reading(NamedTuple):
    states: Tensor  # (tokens, size): the mean of each token's first and last piece
    offsets: Tensor  # (tokens, links): how many tokens ahead each link points; negative if it points back
    attention: Tensor  # (tokens, links)


class FrozenEncoder:
    def __init__(self, name: str) -> None:
        model, self._tokenizer, self._settings = load_pretrained(name)
        layers = layers_of(model)
        self._depths = [math.ceil(each * len(layers) / 12) for each in _TWELFTHS]
        del layers[self._depths[-1] :]
        # The weights tell encoders apart, whatever their names or folders are.
        probe = model.get_input_embeddings().weight[:1000].detach().numpy().tobytes()
        last = b"".join(each.detach().numpy().tobytes() for each in layers[-1:].parameters())
        self.fingerprint = hashlib.sha256(probe + last).hexdigest()[:16]

        model.set_attn_implementation("eager")  # The fused ones do not return the attention.
        self._running = threading.Lock()  # A site encodes from several threads.
        self._model = model.eval().to(best_device())
        sample = [self._pieces(Sentence(text.split())) for text in CALIBRATION]
        try:
            states, offsets, _ = self._read(sample)
        except (AttributeError, IndexError, TypeError, ValueError, RuntimeError):
            raise InputError(f'"{name}" is not a plain text encoder, such as BERT or RoBERTa') from None
        self.size, self.links = states.shape[1], offsets.shape[1]
        self._centre, self._scale = states.mean(0), states.std(0).clamp(min=1e-3)
        if best_device().type == "cpu" and torch.backends.quantized.engine != "none":
            quantise(model, lambda: self._read(sample))

    def encode(self, sentences: Sequence[Sentence], tick: Callable[[], None] = lambda: None) -> list[Tensor]:
        """For each sentence, (tokens, size + 2 * links) as int8: vectors, offsets and strengths.

        `tick` is called before each minibatch.
        """
        keys = [self._key(sentence) for sentence in sentences]
        with open_cache() as cache:
            stored = {key: found for key in keys if (found := cache.get(key)) is not None}
            wanted = {k: self._pieces(s) for k, s in zip(keys, sentences, strict=True) if k not in stored}
            order, sizes = list(wanted), [sum(map(len, pieces.windows)) for pieces in wanted.values()]
            by_size = sorted(range(len(order)), key=sizes.__getitem__)
            for minibatch in minibatches(by_size, sizes, _MINIBATCH_PIECES):
                tick()
                packed = self._packed([wanted[order[index]] for index in minibatch])
                for index, rows in zip(minibatch, packed, strict=True):
                    stored[order[index]] = cache[order[index]] = rows.numpy().tobytes()
        width = self.size + 2 * self.links
        return [torch.frombuffer(bytearray(stored[key]), dtype=torch.int8).view(-1, width) for key in keys]

    def _pieces(self, sentence: Sentence) -> Pieces:
        return pieces_of(sentence, self._tokenizer, self._settings)

    def _key(self, sentence: Sentence) -> str:
        read = json.dumps([self.fingerprint, _CACHE_FORMAT, sentence.tokens, sentence.spaces[:-1]])
        return hashlib.sha256(read.encode()).hexdigest()

    def _packed(self, minibatch: list[Pieces]) -> Sequence[Tensor]:
        states, offsets, attention = self._read(minibatch)
        vectors, strengths = (states - self._centre) / self._scale, torch.log1p(attention / _WEAK_ATTENTION)
        rows = torch.cat([vectors / STEP, offsets, strengths / STEP], dim=1).round().clamp(-127, 127)
        return torch.split(rows.to(torch.int8), [len(pieces.first) for pieces in minibatch])

    def _read(self, minibatch: list[Pieces]) -> _Reading:
        ids, mask, (first_window, first, last_window, last) = padded(minibatch, self._settings["pad"])
        token = torch.arange(len(first))
        token_of = torch.full_like(ids, -1)  # (windows, pieces). Links point only to a first or last piece.
        token_of[last_window, last] = token_of[first_window, first] = token

        firsts, lasts, offsets, attention = [], [], [], []
        # Attention grows with the square of a window, so a long sentence's windows are read a few at a time.
        at_once = max(2 * _MINIBATCH_PIECES // ids.shape[1], 1)
        for low in range(0, len(ids), at_once):
            high = low + at_once
            with self._running, torch.no_grad():
                output = self._model(
                    input_ids=ids[low:high].to(best_device()),
                    attention_mask=mask[low:high].to(best_device()),
                    output_hidden_states=True,
                    output_attentions=True,
                )
            states = torch.cat([output.hidden_states[depth] for depth in self._depths], dim=2).cpu()
            starts, ends = (token[(low <= each) & (each < high)] for each in (first_window, last_window))
            firsts.append(states[first_window[starts] - low, first[starts]])
            lasts.append(states[last_window[ends] - low, last[ends]])

            # (tokens, links, pieces), and for each token the owner of each piece in its window.
            rows = torch.cat(output.attentions, dim=1).cpu()[first_window[starts] - low, :, first[starts]]
            owners = token_of[first_window[starts]]
            is_other = (owners >= 0) & (owners != starts[:, None])
            most, piece = (rows * is_other[:, None]).max(dim=2)
            offsets.append((owners.gather(1, piece) - starts[:, None]) * (most > 0))
            attention.append(most)
        return _Reading((torch.cat(firsts) + torch.cat(lasts)) / 2, torch.cat(offsets), torch.cat(attention))


def frozen_encoder(name: str) -> FrozenEncoder:
    """Loading takes seconds, so the last two encoders stay loaded: a site may serve two languages."""
    with _LOADING:
        return _loaded(name)


_loaded = lru_cache(maxsize=2)(FrozenEncoder)
