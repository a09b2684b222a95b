"""Scores after a round: settling, the leaderboards, and a player's own progress."""
