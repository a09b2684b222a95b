"""The shipped detectors for English noun phrases. `MODEL_CARD.md` describes them."""
