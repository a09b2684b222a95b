from tests.support.corpus import record


def test_the_command_makes_and_refreshes_a_task_and_a_backup_keeps_it(site, tmp_path):
    site.load("tale", [record("[Ann] left , and [she] ran .", gold=True)])
    assert "Made 1 passage" in site.run("link", "--task", "who", "--from", "tale").stderr
    assert "not changed" in site.run("link", "--task", "who").stderr
    assert "not made from a span task" in site.run("link", "--task", "tale", status=1).stderr
    before = site.export("who")
    site.run("backup", tmp_path / "all.zip")
    site.environment["TILEATTACK_HOME"] = str(tmp_path / "other")
    site.run("restore", tmp_path / "all.zip")
    assert site.export("who") == before
    assert "not changed" in site.run("link", "--task", "who").stderr
