# One image for every process. docker-compose.yml gives each its command.
FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/tileattack
ENV PATH=/opt/tileattack/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
# PyPI's torch would bring gigabytes of CUDA libraries.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch==' requirements.txt)" \
    && pip install --requirement requirements.txt
ARG SPACY_MODELS=en_core_web_sm
RUN for model in $SPACY_MODELS; do python -m spacy download "$model" || exit 1; done
COPY . .
RUN pip install --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home tileattack && install --directory --owner tileattack --mode 700 /data
COPY --from=build /opt/tileattack /opt/tileattack
ENV PATH=/opt/tileattack/bin:$PATH PYTHONUNBUFFERED=1 \
    TILEATTACK_PRODUCTION=1 TILEATTACK_HOME=/data HF_HOME=/data/huggingface
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["tileattack", "web", "--host", "0.0.0.0"]
