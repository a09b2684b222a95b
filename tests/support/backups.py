"""Looking inside a backup."""

import json
from zipfile import ZipFile

from tests.support.deployment import Playing


def contents(backup):
    """Each table's rows, and the files. JSON columns are read, as Postgres spaces them in its own way."""

    def read(value):
        return json.loads(value) if isinstance(value, str) and value[:1] in ("[", "{") else value

    def rows(name, columns):
        lines = archive.read(f"tables/{name}.jsonl").splitlines()
        return [dict(zip(columns, map(read, json.loads(line)), strict=True)) for line in lines]

    with ZipFile(backup) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
        files = {name: archive.read(name) for name in archive.namelist() if name.startswith("home/")}
        return {name: rows(name, table["columns"]) for name, table in tables.items()}, files


def check_a_backup_in_mid_game(site):
    with Playing(site) as crowd:
        before = set(crowd.ledger.acknowledged)
        site.run("backup", "during.zip")
        assert crowd.ledger.acknowledged > before
    assert crowd.ledger.dropped == 0
    tables, _ = contents(site.folder / "during.zip")
    assert before <= {move["client_id"] for move in tables["game_move"]}

    # One transaction writes all these tables, and the backup reads them one after another.
    judged = {(row["item_id"], row["player_id"]) for row in tables["corpora_judgement"]}
    leased = {(row["item_id"], row["player_id"]) for row in tables["corpora_assignment"]}
    done = {move["seat_id"] for move in tables["game_move"] if move["action"] == "done"}
    assert len(judged) == sum(item["judged"] for item in tables["corpora_item"])
    assert len(judged) == sum(task["judgements_stored"] for task in tables["corpora_task"])
    for seat in tables["game_seat"]:
        if seat["votes"]:
            assert (seat["item_id"], seat["player_id"]) in (judged if seat["id"] in done else leased)
