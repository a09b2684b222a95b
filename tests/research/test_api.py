import json
import re
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed

from corpora.results import runs
from spans.formats.jsonl import to_record
from tests.support.client import Client
from tests.support.corpus import record, store, toy_sentences, work, write_lines
from tests.support.crowd import judged

NEW_TOKEN = (
    "from django.contrib.auth.models import User; from research.models import Token;"
    "print(Token.issue(User.objects.create_user('ada', is_staff=True), 'script'))"
)


def test_the_manuals_script_goes_from_upload_to_export(running_site, pytestconfig):
    script = re.search("```python\n(.*?)```", (pytestconfig.rootpath / "docs/api.md").read_text(), re.DOTALL)[
        1
    ]
    token = running_site.run("manage", "shell", "-v0", "-c", NEW_TOKEN).stdout.strip()
    write_lines(running_site.folder / "judged.jsonl", [record("猫 睡", players=["[猫] 睡"] * 2)])
    environment = {"SITE": running_site.url, "TOKEN": token}
    subprocess.run(
        [sys.executable, "-c", script], cwd=running_site.folder, env=environment, check=True, timeout=120
    )
    assert json.loads((running_site.folder / "silver.jsonl").read_bytes())["spans"][0][:2] == [0, 1]


def test_a_private_tasks_socket_refuses_a_player_of_another(running_site):
    running_site.load("private", [record("hush")], "--audience", "nobody")
    with Client(running_site, "demo") as client:
        client.socket.close()
        client.slug = "private"
        client.connect()
        with pytest.raises(ConnectionClosed, match="4403"):
            client.socket.recv(10)


@pytest.mark.django_db(transaction=True)
def test_lists_are_paged_and_bad_requests_name_their_cause(admin_client):
    runs.aggregate(store(map(to_record, judged(toy_sentences(7), 3))))
    seen, after = [], 0
    while after is not None:
        page = admin_client.get("/api/tasks/tale/judgements", {"after": after, "limit": 8}).json()
        seen, after = seen + page["items"], page["next"]
    assert (len({row["id"] for row in seen}), seen[-1]["sent"]) == (21, 6)
    assert admin_client.get("/api/tasks/tale").json()["judgements_remaining"] == 14
    assert admin_client.get("/api/tasks/tale/runs").json()["items"][0]["published"]

    refused = admin_client.post("/api/tasks/tale/exports", {"format": "pdf"}, content_type="application/json")
    assert (refused.status_code, "not a format" in refused.json()["detail"]) == (400, True)
    admin_client.put(f"/api/uploads/{'b' * 32}?name=a.jsonl", '{"tokens": []}')
    job = admin_client.post("/api/tasks/tale/imports", {"upload": "b" * 32}).json()
    work()
    assert admin_client.get(f"/api/jobs/{job['id']}").json()["error"].startswith("a.jsonl, line 1")
