"""Shell-noun antecedents, after Kolhatkar, Zinsmeister and Hirst (2013)."""
