from detectors.kinds import Kind, register

register("compact", Kind(f"{__name__}.model", "minutes; needs the language's spaCy model", needs_parse=True))
