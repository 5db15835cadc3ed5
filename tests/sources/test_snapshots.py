import json
import tomllib

import pytest
from support.handmade import DOWNLOAD, write

from kneeoa.api.choices import use_snapshots
from kneeoa.api.snapshots import take_snapshot
from kneeoa.runtime.errors import InputError
from kneeoa.sources.snapshot import SNAPSHOTS, open_snapshot

ENROLLEES = "ID|P02SEX\n9000001|2\n"


@pytest.fixture(autouse=True)
def _in_a_repository(_in_an_empty_folder, fresh, monkeypatch):
    monkeypatch.chdir(fresh.root)
    write("Enrollees.txt", ENROLLEES)


def test_a_name_keeps_its_content_but_its_images_may_move(fresh):
    take_snapshot("oai", DOWNLOAD)
    moved = DOWNLOAD.rename('my "OAI" data')
    take_snapshot("oai", moved)
    assert tomllib.loads((fresh.root / "local.toml").read_text())["image_roots"] == {
        "oai": str(moved.resolve())
    }
    (moved / "Enrollees.txt").write_text(ENROLLEES + "9000002|1\n")
    with pytest.raises(InputError, match="Use a new name"):
        take_snapshot("oai", moved)
    assert (SNAPSHOTS / "oai/tables/enrollees.txt").read_text() == ENROLLEES
    assert use_snapshots("oai").preset == "full"


def test_an_edited_snapshot_and_a_newer_format_are_refused():
    take_snapshot("oai", DOWNLOAD)
    (SNAPSHOTS / "oai/tables/enrollees.txt").write_text("ID|P02SEX\n9000001|1\n")
    with pytest.raises(InputError, match=r"differ .*tables/enrollees\.txt"):
        open_snapshot(SNAPSHOTS / "oai")
    (SNAPSHOTS / "oai/snapshot.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="Upgrade kneeoa"):
        open_snapshot(SNAPSHOTS / "oai")


def test_a_download_that_fails_its_checks_is_not_registered():
    write("kxr_sq_bu00.txt", "ID|SIDE|READPRJ|V00XRKL\n9000001|1|15|7\n")
    with pytest.raises(InputError, match="data/failed-checks/oai"):
        take_snapshot("oai", DOWNLOAD)
    assert [path.name for path in SNAPSHOTS.iterdir()] == ["none"]


def test_simulated_data_stays_labelled_under_any_name(finished):
    assert take_snapshot(
        "looks-real", finished.root / "data/downloads/phantom-most/images"
    ).is_simulated


@pytest.mark.parametrize("name", ["../up", "none", "phantom", "a b", ""])
def test_a_bad_name_is_refused(name):
    with pytest.raises(InputError, match="Expected a name"):
        take_snapshot(name, DOWNLOAD)


@pytest.mark.parametrize(
    "words", [["nothing"], ["phantom", "--preset", "huge"], ["phantom", "--studies", "tkr,hip"]]
)
def test_an_unknown_choice_is_refused_and_changes_nothing(fresh, words):
    assert "Expected one of" in fresh.kneeoa("use", *words, fails=True)
    assert fresh.run("git", "diff") == ""
