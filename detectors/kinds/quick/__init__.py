from detectors.kinds import Kind, register

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"
DOWNLOAD_MEGABYTES = {ENGLISH_ENCODER: 500, MULTILINGUAL_ENCODER: 720}


def default_encoder(language: str) -> str:
    return ENGLISH_ENCODER if language == "en" else MULTILINGUAL_ENCODER


register(
    "quick",
    Kind(
        f"{__name__}.model", "learns from few sentences; about a minute", takes_encoder=True, needs_dev=False
    ),
)
