"""The people who answer: who may play, which item they get, their judgements, trust and paid batches."""
