from detectors.kinds import Kind, register

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "google-bert/bert-base-multilingual-cased"
DOWNLOAD_MEGABYTES = {ENGLISH_ENCODER: 500, MULTILINGUAL_ENCODER: 720}


def default_encoder(language: str) -> str:
    return ENGLISH_ENCODER if language == "en" else MULTILINGUAL_ENCODER


def with_download_size(encoder: str) -> str:
    return f"{encoder} ({DOWNLOAD_MEGABYTES[encoder]} MB)" if encoder in DOWNLOAD_MEGABYTES else encoder


register(
    "quick",
    Kind(
        f"{__name__}.model", "learns from few sentences; under a minute", takes_encoder=True, needs_dev=False
    ),
)
