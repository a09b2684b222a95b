"""The path by which `benchmarks/detectors.py` imports the transformer kind's `load`."""

from detectors.kinds.transformer.model import load as load
