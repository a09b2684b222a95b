"""A detector that marks the entries of a word list: `Gazetteer(read(source))`."""

from detectors.gazetteer.matching import Gazetteer
from detectors.gazetteer.reading import Entry, read

__all__ = ["Entry", "Gazetteer", "read"]
