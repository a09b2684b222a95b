"""Ask a frozen RoBERTa "What is this fact?", and record its answer and attention. This imports torch."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download

from shellnouns.ranker.cases import Case
from shellnouns.ranker.reader_output import Reading

NAME = "deepset/roberta-base-squad2"

# The revision is pinned, because the shipped weights were fitted to its attention heads.
_REVISION = "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"
_FILES = ["config.json", "merges.txt", "model.safetensors", "tokenizer_config.json", "vocab.json"]
_MAX_PIECES = 320
_TOKENS_AFTER = 40
_MAX_QUESTION_TOKENS = 8
_MAX_TOKEN_CHARACTERS = 30
_MAX_QUESTION_CHARACTERS = 60
# Similarity is measured this far up the layers, because the last ones specialise in question answering.
_SIMILARITY_DEPTH = 2 / 3

_log = logging.getLogger(__name__)


def fetch() -> Path:
    """Return the model's folder. The network is used only if the hub's cache lacks a file."""
    download = partial(snapshot_download, NAME, revision=_REVISION, allow_patterns=_FILES)
    try:
        folder = Path(download(local_files_only=True))
        if all((folder / name).is_file() for name in _FILES):
            return folder
    except FileNotFoundError:
        pass
    _log.warning("Downloading %s (500 MB), which is needed only once.", NAME)
    return Path(download())


class Roberta:
    def __init__(self, folder: Path) -> None:
        verbosity: Any = transformers.logging
        verbosity.set_verbosity_error()
        verbosity.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, truncation_side="left")
        self._model = transformers.AutoModelForQuestionAnswering.from_pretrained(
            folder, attn_implementation="eager", dtype=torch.float32
        )

    @torch.inference_mode()
    def read(self, case: Case) -> Reading | None:
        """Read as much text as fits, ending just past the anaphor. Return None if the anaphor is cut off."""
        here, start, end = case.anaphor
        words = [token.lower() for token in case.sentences[here].tokens[start:end]]
        noun = start + words.index(case.noun.lower()) if case.noun.lower() in words else end - 1
        question = f"What is {' '.join(words[:_MAX_QUESTION_TOKENS])[:_MAX_QUESTION_CHARACTERS]}?"
        passage, offsets = _passage(case)
        inputs = self._tokenizer(
            question, passage, truncation=True, max_length=_MAX_PIECES, return_tensors="pt"
        )
        pieces = {}
        for token, characters in offsets.items():
            first, last = (inputs.char_to_token(0, character, 1) for character in characters)
            if first is not None and last is not None:
                pieces[token] = first, last
        if (here, start) not in pieces or (here, noun) not in pieces:
            return None
        determiner_piece, noun_piece = pieces[here, start][0], pieces[here, noun][0]

        output = self._model(**inputs, output_hidden_states=True, output_attentions=True)
        states = output.hidden_states[round(_SIMILARITY_DEPTH * len(output.attentions))][0]  # (pieces, size)
        # Standardise, because a few dimensions are huge for every word and would dominate the cosine.
        states = (states - states[1:-1].mean(0)) / (states[1:-1].std(0) + 1e-3)
        heads = torch.cat([layer[0, :, [determiner_piece, noun_piece]] for layer in output.attentions])
        return Reading(
            pieces,
            answer_starts=output.start_logits[0].log_softmax(0).double().numpy(),
            answer_ends=output.end_logits[0].log_softmax(0).double().numpy(),
            similarity=torch.cosine_similarity(states, states[noun_piece, None]).double().numpy(),
            attention=torch.cat([heads[:, 0], heads[:, 1]]).T.numpy(),
        )


def _passage(case: Case) -> tuple[str, dict[tuple[int, int], tuple[int, int]]]:
    """Return the text to read, and the first and last character of each (sentence, token) in it."""
    here, _, end = case.anaphor
    tokens_read = [
        (index, at)
        for index, sentence in enumerate(case.sentences[: here + 1])
        for at in range(len(sentence.tokens))
        if index < here or at < end + _TOKENS_AFTER
    ]
    text, offsets = "", {}
    for index, at in tokens_read[-_MAX_PIECES:]:
        sentence = case.sentences[index]
        word = sentence.tokens[at][:_MAX_TOKEN_CHARACTERS]
        offsets[index, at] = len(text), len(text) + len(word) - 1
        text += word + " " * (sentence.spaces[at] or at == len(sentence.tokens) - 1)
    return text.rstrip(), offsets
