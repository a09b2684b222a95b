"""Asks a frozen RoBERTa "What is this fact?", and notes where it looks. Importing this loads torch."""

import logging
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download

from shellnouns.ranker.cases import Case
from shellnouns.ranker.reader_output import Reading

NAME = "deepset/roberta-base-squad2"

# The shipped weights belong to this revision's attention heads.
_REVISION = "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"
_FILES = ["config.json", "merges.txt", "model.safetensors", "tokenizer_config.json", "vocab.json"]
_MOST_PIECES = 320
_TOKENS_AFTER = 40
_TOKENS_ASKED = 8
_LONGEST_TOKEN = 30
_LONGEST_PHRASE = 60
# Meaning lies in the middle layers; the last ones serve the model's own task.
_DEPTH_OF_MEANING = 2 / 3

_log = logging.getLogger(__name__)


def fetch() -> Path:
    """The model's folder. The network is used only if the hub's cache lacks a file."""
    try:
        folder = Path(
            snapshot_download(NAME, revision=_REVISION, allow_patterns=_FILES, local_files_only=True)
        )
        if all((folder / name).is_file() for name in _FILES):
            return folder
    except FileNotFoundError:
        pass
    _log.warning("Downloading %s (500 MB), which is needed only once.", NAME)
    return Path(snapshot_download(NAME, revision=_REVISION, allow_patterns=_FILES))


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
        """It sees the text up to a little past the anaphor, as far back as fits."""
        here, start, end = case.anaphor
        words = [token.lower() for token in case.sentences[here].tokens[start:end]]
        noun = start + words.index(case.noun.lower()) if case.noun.lower() in words else end - 1
        question = f"What is {' '.join(words[:_TOKENS_ASKED])[:_LONGEST_PHRASE]}?"
        passage, offsets = _passage(case)
        inputs = self._tokenizer(
            question, passage, truncation=True, max_length=_MOST_PIECES, return_tensors="pt"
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
        states = output.hidden_states[round(_DEPTH_OF_MEANING * len(output.attentions))][0]  # (pieces, size)
        # A few dimensions are huge for every word, and would decide the cosine.
        states = (states - states[1:-1].mean(0)) / (states[1:-1].std(0) + 1e-3)
        heads = torch.cat([layer[0, :, [determiner_piece, noun_piece]] for layer in output.attentions])
        return Reading(
            pieces,
            answer_starts=output.start_logits[0].log_softmax(0).double().numpy(),
            answer_ends=output.end_logits[0].log_softmax(0).double().numpy(),
            likeness=torch.cosine_similarity(states, states[noun_piece, None]).double().numpy(),
            attention=torch.cat([heads[:, 0], heads[:, 1]]).T.numpy(),
        )


def _passage(case: Case) -> tuple[str, dict[tuple[int, int], tuple[int, int]]]:
    """The text, and the first and last character of each (sentence, token) in it."""
    here, _, end = case.anaphor
    places = [
        (index, at)
        for index, sentence in enumerate(case.sentences[: here + 1])
        for at in range(len(sentence.tokens))
        if index < here or at < end + _TOKENS_AFTER
    ]
    text, offsets = "", {}
    for index, at in places[-_MOST_PIECES:]:
        sentence = case.sentences[index]
        word = sentence.tokens[at][:_LONGEST_TOKEN]
        offsets[index, at] = len(text), len(text) + len(word) - 1
        text += word + " " * (sentence.spaces[at] or at == len(sentence.tokens) - 1)
    return text.rstrip(), offsets
