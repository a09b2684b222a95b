"""The shipped English ranker, and how it is rebuilt."""
