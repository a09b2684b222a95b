"""A round from its deal to its end. This is the path of a move, so it uses plain SQL."""
