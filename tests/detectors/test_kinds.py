import re
import subprocess
import sys
from pathlib import Path

import pytest

import detectors
from detectors import kinds
from spans import Sentence, Span
from tests.support.corpus import toy_sentences


def test_the_manuals_kind_is_discovered_trained_saved_and_loaded(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/detectors.md").read_text()
    (tmp_path / "lexicon.py").write_text(re.search("```python\n(.+?)```", manual, re.DOTALL)[1])
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    try:
        kinds.discover()
        detectors.train("lexicon", toy_sentences(150, 0), toy_sentences(30, 1)).save(tmp_path / "model")
        (found,) = detectors.load(tmp_path / "model").detect([Sentence(["see", "the", "barn"])])
        assert list(found) == [Span(1, 3)]
        with pytest.raises(ValueError, match="already registered"):
            kinds.register("compact", detectors.KINDS["lexicon"])
    finally:
        del detectors.KINDS["lexicon"], sys.modules["detectors.kinds.lexicon"]


def test_listing_the_kinds_imports_no_heavy_library_and_starts_with_the_default():
    code = "import sys, detectors; print(*detectors.KINDS, *sys.modules)"
    first, *rest = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert first == "compact"
    assert not {"spacy", "torch", "transformers"}.intersection(rest)
