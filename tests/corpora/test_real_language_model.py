"""A site with a real OpenAI-compatible server and a small model."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.utils import timezone

from benchmarks.harness.processes import eventually
from corpora.voters import language_models
from tests.support.corpus import lines_of, record, store, work

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ITS_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


@pytest.fixture
def small_model(tmp_path):
    """The environment for a real server, which is `transformers serve` with a model of 270 MB."""
    from huggingface_hub import hf_hub_download

    try:
        (folder,) = {str(Path(hf_hub_download(SMALL_MODEL, name)).parent) for name in ITS_FILES}
    except OSError:
        pytest.skip(f"{SMALL_MODEL} cannot be downloaded")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program, log = Path(sys.executable).with_name("transformers"), tmp_path / "model.log"
    command = [program, "serve", folder, "--host=127.0.0.1", f"--port={port}", "--dtype=float32"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            eventually(lambda: is_listening(port) or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            yield {
                "TILEATTACK_LLM_URL": f"http://127.0.0.1:{port}/v1",
                "TILEATTACK_LLM_MODEL": folder,
                "TILEATTACK_LLM_OPTIONS": '{"temperature": 0, "max_tokens": 40}',
            }
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.django_db
def test_a_real_model_finds_a_name(small_model, monkeypatch):
    for name, value in small_model.items():
        monkeypatch.setenv(name, value)
    examples = ["[Alice]PER slept .", "We met [Tom]PER .", "[Sarah]PER sang ."]
    lines = [record(text, gold=True, role="training") for text in examples]
    language_models.switch_on(task := store([*lines, record("Peter laughed .")], labels=["PER"]), 5)
    language_models.queue_due(timezone.now())
    work()
    assert (language_models.of(task).error, language_models.of(task).asked) == ("", 1)
    assert [line.get("detectors") for line in lines_of(task)] == [None] * 3 + [{"llm": [[0, 1, "PER", 1]]}]
