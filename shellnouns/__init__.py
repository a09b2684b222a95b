"""Shell-noun antecedents, after Kolhatkar, Zinsmeister and Hirst (2013). `kind.py` connects to the core."""

KIND = "shell-nouns"
