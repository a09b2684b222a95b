"""Paid studies: a task offered to the workers of a crowd platform."""
