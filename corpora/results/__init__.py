"""What comes of the judgements: silver, experts' decisions, reports, exports and snapshots."""
