"""Signing up, logging in, recovering an account, and a player's own page and data."""
