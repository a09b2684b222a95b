"""Load a Hugging Face encoder, and cut sentences into the word pieces that it reads."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from tokenizers import Tokenizer
from torch import Tensor, nn

from spans import InputError, Sentence

_MAX_PIECES_PER_TOKEN = 16
_HUB_SECONDS = 10
# Sample text for measuring each channel's range before quantising. Only its variety matters.
CALIBRATION = [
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


def load_pretrained(name: str) -> tuple[Any, Tokenizer, dict[str, Any]]:
    """Returns the encoder, its tokenizer, and the settings that `pieces_of` and `padded` need."""
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        wrapper, encoder = _read_or_download(name)
        tokenizer = Tokenizer.from_str(wrapper.backend_tokenizer.to_str())
    except Exception as error:  # The hub, the tokenizer and each format of weights raise their own classes.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f'the encoder "{name}" could not be loaded: {cause}') from error
    if encoder.config.is_encoder_decoder:
        raise InputError(
            f'"{name}" is an encoder with a decoder; choose a plain encoder, such as BERT or RoBERTa'
        )
    tokenizer.no_padding()
    tokenizer.no_truncation()

    probe = tokenizer.encode("a")
    ordinary = [index for index, special in enumerate(probe.special_tokens_mask) if not special]
    # RoBERTa reserves two of its position embeddings.
    window = min(wrapper.model_max_length, getattr(encoder.config, "max_position_embeddings", 514) - 2, 512)
    settings = {
        "window": window,
        "before": probe.ids[: ordinary[0]],
        "after": probe.ids[ordinary[-1] + 1 :],
        "pad": wrapper.pad_token_id or 0,
        "unknown": wrapper.unk_token_id or 0,
    }
    return encoder, tokenizer, settings


def _read_or_download(name: str) -> tuple[Any, Any]:
    if Path(name).is_dir():
        if not (Path(name) / "config.json").is_file():
            raise InputError("the folder has no config.json, so it is not a Hugging Face model")
        return _read(name, local_files_only=True)
    with suppress(Exception):  # Whatever is wrong with an earlier download, the hub is asked next.
        return _read(name, local_files_only=True)
    # One request finds out whether there is anything to download. Transformers would retry for minutes.
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
    except (HFValidationError, HfHubHTTPError):
        raise InputError("it is not a folder, and Hugging Face offers no model of that name") from None
    except Exception as error:
        raise InputError(
            "Hugging Face cannot be reached; connect, or give a folder with the model"
        ) from error
    return _read(name, local_files_only=False)


def _read(name: str, *, local_files_only: bool) -> tuple[Any, Any]:
    """Transformers makes up a tokenizer or weights that are missing, so both are checked."""
    wrapper = transformers.AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
    if len(wrapper) <= len(wrapper.all_special_ids):
        raise InputError("its tokenizer's files are missing")
    encoder, loading = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, local_files_only=local_files_only, output_loading_info=True
    )
    if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
        raise InputError(f"its weights lack {min(missing)}")
    return wrapper, encoder


def layers_of(encoder: nn.Module) -> nn.ModuleList:
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    return max(stacks, key=len, default=nn.ModuleList())


def pieces_of(sentence: Sentence, tokenizer: Tokenizer, settings: dict[str, Any]) -> Pieces:
    """`settings` are those of `load_pretrained`."""
    # Byte-level tokenizers keep the space before a word in its first piece.
    spaces_before = [True, *sentence.spaces[:-1]]
    ids: list[int] = []
    bounds = []
    for spaced, token in zip(spaces_before, sentence.tokens, strict=False):
        word = " " * spaced + token
        pieces = tokenizer.encode(word, add_special_tokens=False).ids[:_MAX_PIECES_PER_TOKEN]
        bounds.append((len(ids), len(ids) + max(len(pieces), 1) - 1))
        ids += pieces or [settings["unknown"]]

    before, after = settings["before"], settings["after"]
    size = settings["window"] - len(before) - len(after)
    starts = [*range(0, max(len(ids) - size, 0), size // 2), max(len(ids) - size, 0)]

    def locate(piece: int) -> tuple[int, int]:
        """Return the window whose centre is nearest to the piece, and the piece's position in it."""
        window = min(range(len(starts)), key=lambda index: abs(starts[index] + (size - 1) / 2 - piece))
        return window, len(before) + piece - starts[window]

    windows = [[*before, *ids[start : start + size], *after] for start in starts]
    return Pieces(windows, [locate(first) for first, _ in bounds], [locate(last) for _, last in bounds])


def padded(minibatch: list[Pieces], pad: int) -> tuple[Tensor, Tensor, Tensor]:
    """The ids and the mask, (windows, longest), and each token's first and last piece.

    The latter are (4, tokens): the window and position of the first piece, and those of the last.
    """
    windows: list[Tensor] = []
    positions: list[tuple[int, int, int, int]] = []
    for pieces in minibatch:
        base = len(windows)
        for (a, i), (b, j) in zip(pieces.first, pieces.last, strict=True):
            positions.append((base + a, i, base + b, j))
        windows += map(torch.tensor, pieces.windows)
    ids = nn.utils.rnn.pad_sequence(windows, batch_first=True, padding_value=pad)
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(window) for window in windows])[:, None]
    return ids, mask.long(), torch.tensor(positions).T
