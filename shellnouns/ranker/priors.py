"""Prior means for weights that a few hundred examples cannot determine: log odds, chosen and not learned."""

CATAPHORIC_FIT = "cataphoric fit"
SCORE_BEFORE_READING = "score before reading"

READING = {SCORE_BEFORE_READING: 1.0}

DISCOURSE = {
    CATAPHORIC_FIT: 0.4,
    # Kolhatkar et al. (2013) found 64% of antecedents in the sentence before, and 13% in the anaphor's own.
    "in a later sentence": -6.0,
    "after the anaphor": -4.8,
    "beyond 1 sentences": -1.8,
    "beyond 2 sentences": -0.6,
    "beyond 3 sentences": -0.6,
    "beyond 5 sentences": -0.6,
    "beyond 8 sentences": -0.6,
    "the anaphor is its own argument": -3.0,
    "is joined to the anaphor's clause": 1.2,
    # A noun refers to what was said, planned or asked, without the reporting clause ("she said").
    "is complement for proposition": 1.8,
    "is fronted complement for proposition": 1.2,
    "embeds complement for proposition": -0.8,
    "is open for plan": 1.2,
    "is attribute for plan": 0.8,
    "form infinitive for plan": 0.8,
    "form gerund for plan": 0.8,
    "form question for question": 2.4,
    "asked, for a question": 2.4,
    "asked, for no question": -0.8,
    "is copular for plan": -1.2,
    "is copular for other": -1.2,
    "echo governs it": 3.0,
    "echo heads it": 3.0,
    "echo in the sentence": 0.6,
    # Signs that a parse error or a pause gave the span wrong boundaries.
    "leaves a bracket open": -2.4,
    "parts auxiliaries": -1.2,
    "drops object": -1.8,
    "ends in a function word": -1.2,
    "ends in a citation": -1.2,
    "starts inside a dependent": -1.2,
    "starts before its clause": -1.2,
    "opens with a relative pronoun": -2.4,
    "form noun phrase": -1.8,
    "form stretch": -1.2,
    "opens with a connective": -1.2,
    "holds an attribution": -1.2,
    "is afterthought": -1.2,
    "is a noun's content": 0.6,
    "embeds a noun's content": -0.6,
    "overruns": -1.2,
}
