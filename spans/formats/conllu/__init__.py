"""CoNLL-U, with mentions in CorefUD's `Entity=` attribute."""

from spans.formats.conllu.reader import read
from spans.formats.conllu.writer import write

__all__ = ["read", "write"]
