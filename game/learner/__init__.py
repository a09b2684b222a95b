"""A task's learner: a detector that the players teach, with no button pressed. See `docs/learner.md`.

`scheduling` decides which of three jobs is due: loading the encoder, a lesson, or predicting. The web process
imports this package, so whatever needs torch or SciPy is imported inside the jobs.
"""
