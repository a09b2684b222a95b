"""Make a task of a few sentences count as a large one."""

from aggregation.span_model import sampling
from corpora.results import changes, shards


def shrink_limits(monkeypatch, *, sample, shard, few):
    monkeypatch.setattr(sampling.sample, "__defaults__", (sample,))
    monkeypatch.setattr(sampling, "SAMPLE_SIZE", sample)
    monkeypatch.setattr(shards, "ITEMS_A_SHARD", shard)
    monkeypatch.setattr(changes, "FEW_ITEMS", few)
