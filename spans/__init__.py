"""Sentences, nested spans and their file formats, without Django."""

from spans.brackets import from_brackets, to_brackets
from spans.errors import InputError, Notices
from spans.parse import Parse
from spans.sentence import Document, Sentence
from spans.span import Span

__all__ = ["Document", "InputError", "Notices", "Parse", "Sentence", "Span", "from_brackets", "to_brackets"]
