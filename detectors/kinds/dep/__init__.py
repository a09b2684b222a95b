from detectors.kinds import Kind, register

register("dep", Kind(f"{__name__}.model", "the paper's head patterns; seconds", needs_parse=True))
