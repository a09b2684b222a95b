"""Signing up, logging in, and the first admin."""
