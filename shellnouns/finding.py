"""Find the anaphoric uses of shell nouns in a document."""
