"""The two-player tile game."""
