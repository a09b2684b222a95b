"""Merge several people's coreference chains into one consistent set, without gold."""

from aggregation.chains.agreement import ChainAgreement, measure_agreement
from aggregation.chains.model import Chains, Link, Linker, Reliability, SilverChains, aggregate_chains
from aggregation.chains.passages import Passage

__all__ = [
    "ChainAgreement",
    "Chains",
    "Link",
    "Linker",
    "Passage",
    "Reliability",
    "SilverChains",
    "aggregate_chains",
    "measure_agreement",
]
