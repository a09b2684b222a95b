"""Changing a corpus after its import: correcting, merging and removing sentences, and changing labels."""
