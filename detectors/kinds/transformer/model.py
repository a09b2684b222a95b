"""A span scorer on any Hugging Face encoder."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from detectors.decoding import Scheme
from detectors.detector import Training
from detectors.kinds.transformer.int8 import quantise
from detectors.neural.layers import RivalScorer
from detectors.neural.network import Network, Spans
from detectors.neural.training import Recipe, choose_max_width, fit
from spans import InputError, Sentence

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
RECIPE = Recipe(epochs=5, patience=2, minibatch_tokens=320, learning_rate=1e-3, encoder_learning_rate=8e-5)

_TOKENIZER = "tokenizer.json"
_HIDDEN = 192
_MAX_PIECES_PER_TOKEN = 16
# Sample text for measuring each channel's range before quantising. Only its variety matters.
_CALIBRATION = [
    "The committee , which met in Oslo on 3 May 1998 , said that nobody had read its 40 - page report .",
    "“ Why do n't you and your sister come too ? ” she asked ( quietly ) ; then it began to rain !",
    "Le vieux pont s' est effondré , doch die Kinder spielten weiter : это правда 。",
    "Results",
]


class Pieces(NamedTuple):
    """A sentence's word-piece ids. One too long for the encoder is split into overlapping windows."""

    windows: list[list[int]]
    # For each token, the (window, position) of its first piece and of its last.
    first: list[tuple[int, int]]
    last: list[tuple[int, int]]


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
        return [self._pieces(sentence) for sentence in sentences]

    def input_lengths(self, features: list[Pieces], token_counts: list[int]) -> list[int]:
        return [sum(map(len, pieces.windows)) for pieces in features]

    def forward(self, minibatch: list[Pieces], spans: Spans) -> Tensor:
        windows: list[Tensor] = []
        positions: list[tuple[int, int, int, int]] = []
        for pieces in minibatch:
            base = len(windows)
            for (a, i), (b, j) in zip(pieces.first, pieces.last, strict=True):
                positions.append((base + a, i, base + b, j))
            windows += map(torch.tensor, pieces.windows)
        ids = nn.utils.rnn.pad_sequence(windows, batch_first=True, padding_value=self.settings["pad"])
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(window) for window in windows])[:, None]
        use_bfloat16 = self.training and _has_native_bfloat16(self.device)
        with torch.autocast(self.device.type, torch.bfloat16) if use_bfloat16 else nullcontext():
            encoded = self.encoder(input_ids=ids.to(self.device), attention_mask=mask.long().to(self.device))
        states = encoded[0].float()
        a, i, b, j = torch.tensor(positions, device=self.device).T
        scores: Tensor = self.scorer(self.dropout(torch.cat([states[a, i], states[b, j]], dim=1)), spans)
        return scores

    def save(self, folder: Path) -> dict[str, Any]:
        self.tokenizer.save(str(folder / _TOKENIZER))
        return super().save(folder)

    def _pieces(self, sentence: Sentence) -> Pieces:
        # Byte-level tokenizers keep the space before a word in its first piece.
        spaces_before = [True, *sentence.spaces[:-1]]
        ids: list[int] = []
        bounds = []
        for spaced, token in zip(spaces_before, sentence.tokens, strict=False):
            word = " " * spaced + token
            pieces = self.tokenizer.encode(word, add_special_tokens=False).ids[:_MAX_PIECES_PER_TOKEN]
            bounds.append((len(ids), len(ids) + max(len(pieces), 1) - 1))
            ids += pieces or [self.settings["unknown"]]

        before, after = self.settings["before"], self.settings["after"]
        size = self.settings["window"] - len(before) - len(after)
        starts = [*range(0, max(len(ids) - size, 0), size // 2), max(len(ids) - size, 0)]

        def locate(piece: int) -> tuple[int, int]:
            """Return the window whose centre is nearest to the piece, and the piece's position in it."""
            window = min(range(len(starts)), key=lambda index: abs(starts[index] + (size - 1) / 2 - piece))
            return window, len(before) + piece - starts[window]

        windows = [[*before, *ids[start : start + size], *after] for start in starts]
        return Pieces(windows, [locate(first) for first, _ in bounds], [locate(last) for _, last in bounds])


def train(training: Training) -> TransformerNetwork:
    name = training.encoder or (ENGLISH_ENCODER if training.language == "en" else MULTILINGUAL_ENCODER)
    return fit(lambda: _pretrained(name, training), training, RECIPE)


def load(folder: Path, settings: dict[str, Any], scheme: Scheme, *, int8: bool = True) -> TransformerNetwork:
    config = transformers.AutoConfig.for_model(**settings["config"])
    encoder = transformers.AutoModel.from_config(config).float()  # type: ignore[no-untyped-call]
    tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
    network = TransformerNetwork(settings, scheme.labels, encoder, tokenizer).restore(folder)
    if int8 and network.device.type == "cpu" and torch.backends.quantized.engine != "none":
        quantise(encoder, lambda: network.candidates([Sentence(text.split()) for text in _CALIBRATION]))
    return network


def _pretrained(name: str, training: Training) -> TransformerNetwork:
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        wrapper = transformers.AutoTokenizer.from_pretrained(name)
        encoder = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        tokenizer = Tokenizer.from_str(wrapper.backend_tokenizer.to_str())
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f'the encoder "{name}" could not be loaded: {str(error).splitlines()[0]}') from None
    if encoder.config.is_encoder_decoder:
        raise InputError(
            f'"{name}" is an encoder with a decoder; choose a plain encoder, such as BERT or RoBERTa'
        )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    _freeze_lower_third(encoder)

    probe = tokenizer.encode("a")
    ordinary = [index for index, special in enumerate(probe.special_tokens_mask) if not special]
    # RoBERTa reserves two of its position embeddings.
    window = min(wrapper.model_max_length, getattr(encoder.config, "max_position_embeddings", 514) - 2, 512)
    config = {key: value for key, value in encoder.config.to_dict().items() if key != "_name_or_path"}
    settings = {
        "encoder": Path(name).name,
        "config": config,
        "size": encoder.config.hidden_size,
        "max_width": choose_max_width(training.train),
        "window": window,
        "before": probe.ids[: ordinary[0]],
        "after": probe.ids[ordinary[-1] + 1 :],
        "pad": wrapper.pad_token_id or 0,
        "unknown": wrapper.unk_token_id or 0,
    }
    return TransformerNetwork(settings, training.scheme.labels, encoder, tokenizer)


def _freeze_lower_third(encoder: nn.Module) -> None:
    """Save a quarter of the training time. A small corpus barely changes the embeddings and first layers."""
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len, default=nn.ModuleList())
    layers[: len(layers) // 3].requires_grad_(False)
    for name, parameter in encoder.named_parameters():
        if name.startswith("embeddings."):
            parameter.requires_grad_(False)


def _has_native_bfloat16(device: torch.device) -> bool:
    """Whether the hardware supports bfloat16. When emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("amx_bf16"))
