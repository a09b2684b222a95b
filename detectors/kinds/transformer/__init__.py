from detectors.kinds import Kind, register

register("transformer", Kind(f"{__name__}.model", "the most accurate; up to an hour", takes_encoder=True))
