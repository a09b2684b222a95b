"""The pages that a linking task adds to the console."""
