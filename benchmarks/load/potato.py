"""Measure the CPU that the Potato annotation tool spends to save four spans and render the next sentence.

Two things favour Potato: the extra page load that its client then makes is not counted, and requests follow
each other at once, which keeps its caches warm.
"""

import json
import os
import re
import shutil
import sysconfig
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import requests

from benchmarks.harness import games
from benchmarks.harness.processes import NotInstalled, Process, cpu_seconds, free_port, listens
from spans import InputError

ANNOTATORS = 10
SENTENCES_EACH = 20

_CONFIG = {
    "annotation_task_name": "Noun phrases",
    "task_dir": ".",
    "output_annotation_dir": "output",
    "data_files": ["sentences.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "user_config": {"allow_all_users": True, "users": []},
    "annotation_schemes": [
        {"annotation_type": "span", "name": "np", "description": "Mark them.", "labels": ["NP"]}
    ],
}


def program() -> str:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if found := shutil.which("potato", path=folders):
        return found
    raise NotInstalled('the peer Potato is missing; install it with: pip install -e ".[bench]"')


def measure(folder: Path, sentences: int) -> float:
    """CPU milliseconds for one sentence."""
    folder.mkdir()
    texts = list(islice(cycle(games.texts()), max(sentences, 2 * SENTENCES_EACH)))
    lines = (
        json.dumps({"id": str(number), "text": " ".join(tokens)}) + "\n"
        for number, tokens in enumerate(texts)
    )
    (folder / "sentences.jsonl").write_text("".join(lines))
    (folder / "config.yaml").write_text(json.dumps(_CONFIG))
    port = free_port()
    command = [program(), "start", "config.yaml", "--host", "127.0.0.1", "--port", port]
    with Process(command, folder / "log", lambda: listens(port), cwd=folder) as server:
        server.ready()
        annotators = [_Annotator(f"http://127.0.0.1:{port}", f"a{n}", texts) for n in range(ANNOTATORS)]
        for annotator in annotators:
            annotator.annotate()
        before = cpu_seconds(server.pid)
        for annotator in annotators * SENTENCES_EACH:
            annotator.annotate()
        spent = cpu_seconds(server.pid) - before
        for annotator in annotators:
            annotator.check_saved()
    return 1000 * spent / (ANNOTATORS * SENTENCES_EACH)


class _Annotator:
    def __init__(self, url: str, name: str, texts: list[tuple[str, ...]]) -> None:
        self._url, self._texts, self._session = url, texts, requests.Session()
        self._session.trust_env = False
        self._session.post(f"{url}/register", {"email": name, "pass": "tiles-all-day"})
        self._done: list[str] = []
        self._read(self._session.get(f"{url}/annotate"))

    def annotate(self) -> None:
        tokens, spans, start = self._texts[int(self._shown)], list[Any](), 0
        for token in tokens[: games.MARKS]:
            spans.append(
                {
                    "schema": "np",
                    "name": "NP",
                    "title": "NP",
                    "start": start,
                    "end": start + len(token),
                    "value": token,
                }
            )
            start += len(token) + 1
        sentence: dict[str, Any] = {"instance_id": self._shown}
        self._session.post(
            f"{self._url}/updateinstance", json=sentence | {"annotations": {}, "span_annotations": spans}
        )
        self._done.append(self._shown)
        self._read(self._session.post(f"{self._url}/annotate", json=sentence | {"action": "next_instance"}))

    def check_saved(self) -> None:
        saved = self._session.get(f"{self._url}/api/spans/{self._done[-1]}").json()
        if len(saved.get("spans", ())) != games.MARKS:
            raise InputError(f"Potato did not save the spans: {saved}")

    def _read(self, page: requests.Response) -> None:
        found = re.search(r'name="instance_id"[^>]* value="(\d+)"', page.text)
        if not found or found[1] in self._done:
            raise InputError(f"Potato showed no new sentence (status {page.status_code})")
        self._shown = found[1]
