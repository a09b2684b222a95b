"""Detectors as voters on a task: running them on its sentences, and training new ones."""
