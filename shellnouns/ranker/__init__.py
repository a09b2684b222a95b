"""Rank the constituents that a shell noun may refer to. No Django; spaCy loads on first use."""

from shellnouns.ranker.cases import Candidate, Case, Place, shown
from shellnouns.ranker.model import Ranker, load
from shellnouns.ranker.training import train

__all__ = ["Candidate", "Case", "Place", "Ranker", "load", "shown", "train"]
