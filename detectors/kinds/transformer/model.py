"""A span scorer on any Hugging Face encoder."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from detectors.decoding import Scheme
from detectors.detector import Training
from detectors.neural.int8 import quantise
from detectors.neural.layers import RivalScorer
from detectors.neural.network import Network, Spans
from detectors.neural.pretrained import CALIBRATION, Pieces, layers_of, load_pretrained, padded, pieces_of
from detectors.neural.training import Recipe, choose_max_width, fit
from spans import Sentence

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
RECIPE = Recipe(epochs=5, patience=2, minibatch_tokens=320, learning_rate=1e-3, encoder_learning_rate=8e-5)

_TOKENIZER = "tokenizer.json"
_HIDDEN = 192


class TransformerNetwork(Network[Pieces]):
    inference_minibatch_tokens = 512

    def __init__(
        self, settings: dict[str, Any], labels: list[str], encoder: nn.Module, tokenizer: Tokenizer
    ) -> None:
        super().__init__(settings, labels)
        self.encoder, self.tokenizer = encoder, tokenizer
        self.dropout = nn.Dropout(0.1)
        self.scorer = RivalScorer(2 * settings["size"], _HIDDEN, len(labels), self.max_width)

    def featurise(self, sentences: Sequence[Sentence]) -> list[Pieces]:
        return [pieces_of(sentence, self.tokenizer, self.settings) for sentence in sentences]

    def input_lengths(self, features: list[Pieces], token_counts: list[int]) -> list[int]:
        return [sum(map(len, pieces.windows)) for pieces in features]

    def forward(self, minibatch: list[Pieces], spans: Spans) -> Tensor:
        ids, mask, (a, i, b, j) = (each.to(self.device) for each in padded(minibatch, self.settings["pad"]))
        use_bfloat16 = self.training and _has_native_bfloat16(self.device)
        with torch.autocast(self.device.type, torch.bfloat16) if use_bfloat16 else nullcontext():
            encoded = self.encoder(input_ids=ids, attention_mask=mask)
        states = encoded[0].float()
        scores: Tensor = self.scorer(self.dropout(torch.cat([states[a, i], states[b, j]], dim=1)), spans)
        return scores

    def save(self, folder: Path) -> dict[str, Any]:
        self.tokenizer.save(str(folder / _TOKENIZER))
        return super().save(folder)


def train(training: Training) -> TransformerNetwork:
    name = training.encoder or (ENGLISH_ENCODER if training.language == "en" else MULTILINGUAL_ENCODER)
    return fit(lambda: _pretrained(name, training), training, RECIPE)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme, *, int8: bool = True) -> TransformerNetwork:
    config = transformers.AutoConfig.for_model(**settings["config"])
    encoder = transformers.AutoModel.from_config(config).float()  # type: ignore[no-untyped-call]
    tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    network = TransformerNetwork(settings, scheme.labels, encoder, tokenizer).restore(folder)
    if int8 and network.device.type == "cpu" and torch.backends.quantized.engine != "none":
        quantise(encoder, lambda: network.candidates([Sentence(text.split()) for text in CALIBRATION]))
    return network


def _pretrained(name: str, training: Training) -> TransformerNetwork:
    encoder, tokenizer, reading = load_pretrained(name)
    _freeze_lower_third(encoder)
    config = {key: value for key, value in encoder.config.to_dict().items() if key != "_name_or_path"}
    settings = {
        "encoder": Path(name).name,
        "config": config,
        "size": encoder.config.hidden_size,
        "max_width": choose_max_width(training.train),
        **reading,
    }
    return TransformerNetwork(settings, training.scheme.labels, encoder, tokenizer)


def _freeze_lower_third(encoder: nn.Module) -> None:
    """Save a quarter of the training time. A small corpus barely changes the embeddings and first layers."""
    layers = layers_of(encoder)
    layers[: len(layers) // 3].requires_grad_(False)
    for name, parameter in encoder.named_parameters():
        if name.startswith("embeddings."):
            parameter.requires_grad_(False)


def _has_native_bfloat16(device: torch.device) -> bool:
    """Whether the hardware supports bfloat16. When emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("amx_bf16"))
