"""Rank the constituents that a shell noun may refer to. No Django."""
