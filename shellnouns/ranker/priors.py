"""Weights to start from, where a few hundred examples say too little. They are log odds, set by judgement."""

CATAPHORIC_FIT = "cataphoric fit"

DISCOURSE = {
    CATAPHORIC_FIT: 0.3,
    # Kolhatkar et al. (2013) found 64% of antecedents in the sentence before, and 13% in the anaphor's own.
    "in a later sentence": -5.0,
    "after the anaphor": -4.0,
    "beyond 1 sentences": -1.5,
    "beyond 2 sentences": -0.5,
    "beyond 3 sentences": -0.5,
    "beyond 5 sentences": -0.5,
    "beyond 8 sentences": -0.5,
    "the anaphor is its own argument": -1.5,
    # A noun names what was said, planned or asked, and leaves out the saying.
    "is complement for proposition kind": 1.5,
    "is fronted complement for proposition kind": 1.0,
    "embeds complement for proposition": -0.7,
    "is open for plan kind": 1.0,
    "is attribute for plan kind": 0.7,
    "form infinitive for plan": 0.7,
    "form gerund for plan": 0.7,
    "form question for question": 2.0,
    "asked, for a question": 2.0,
    "asked, for no question": -0.7,
    "echo governs it": 2.5,
    "echo heads it": 2.5,
    "echo in the sentence": 0.5,
    # Slips of the parser or of the pauses.
    "leaves a bracket open": -2.0,
    "parts auxiliaries": -1.0,
    "drops object": -1.5,
    "overruns": -1.0,
}
