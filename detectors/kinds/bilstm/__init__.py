from detectors.kinds import Kind, register

register("bilstm", Kind(f"{__name__}.model", "the paper's network; needs no parser"))
