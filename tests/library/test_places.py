"""A video is known by its content, and a place by its volume and path."""

import os
import shutil
from pathlib import Path

import pytest

import videograph
from tests.library.archive import (
    CAT,
    ROCKET,
    SAID,
    find,
    index,
    library,
    mounted,
    new_drive,
    places,
    sql,
    stored_bytes,
)
from videograph.data.library import changes

PETS = Path("videos/pets.mp4")


def test_only_what_is_new_is_done(archive, reads):
    assert index(include=["pets*"], ignore_speech=False) == {"pets.mp4": "done"}
    assert index(ignore_speech=False) == {"pets.mp4": "unchanged", "launch.mp4": "done"}
    shutil.rmtree("cache")
    reads.clear()
    before = stored_bytes()
    assert set(index(ignore_speech=False).values()) == {"unchanged"}
    assert index(exclude=["trips"]) == {"pets.mp4": "unchanged"}
    assert not reads and stored_bytes() == before and not Path("cache").exists()


def test_moves_are_neither_analysed_nor_read_whole(archive, reads):
    index(ignore_speech=False)
    shutil.rmtree("cache")
    reads.clear()
    for suffix in (".mp4", ".vtt"):
        PETS.with_suffix(suffix).rename(f"videos/trips/renamed{suffix}")
    assert index(ignore_speech=False) == {"renamed.mp4": "moved", "launch.mp4": "unchanged"}
    assert places() == ["videos/trips/renamed.mp4"]

    Path("videos").rename("films")
    assert places() == ["[videos/trips/renamed.mp4]"]
    assert set(index("films").values()) == {"moved"}
    assert [status.location.path.name for status in library().folders()] == ["films"]

    # It is missed in one folder before it is found in another, and leaves its subtitles behind.
    Path("other").mkdir()
    Path("films/trips/renamed.mp4").rename("other/cat.mp4")
    assert index("films")["renamed.mp4"] == "removed"
    assert index("other", ignore_speech=False) == {"cat.mp4": "moved"}
    assert places() == ["other/cat.mp4"] and find('"xylophone budget"')[0].words == SAID
    assert not reads


def test_two_files_may_swap_their_names(archive, reads):
    index()
    reads.clear()
    PETS.rename("spare")
    Path("videos/trips/launch.mp4").rename(PETS)
    Path("spare").rename("videos/trips/launch.mp4")
    assert set(index().values()) == {"moved"} and not reads
    assert (places(), places(ROCKET)) == (["videos/trips/launch.mp4"], [str(PETS)])


def test_copies_are_one_hit_and_a_deleted_one_leaves_it(archive, reads):
    index()
    shutil.rmtree("cache")
    shutil.copy2(PETS, "videos/trips/copy.mp4")
    reads.clear()
    assert index()["copy.mp4"] == "done" and set(reads) == {"copy.mp4"}
    assert len(find(CAT)) == 1 and places() == [str(PETS), "videos/trips/copy.mp4"]
    PETS.unlink()
    assert places() == ["videos/trips/copy.mp4"]
    Path("videos/trips/copy.mp4").unlink()
    assert find(CAT) == []
    assert index() == {"launch.mp4": "unchanged", "pets.mp4": "removed", "copy.mp4": "removed"}
    assert library().folders()[0].files == 1


def test_what_stays_missing_is_deleted_in_the_end(archive, monkeypatch):
    index()
    PETS.unlink()
    monkeypatch.setattr(changes, "MISSING_DAYS_KEPT", 0)
    index()
    assert sql("SELECT count(*) FROM videos") == sql("SELECT count(*) FROM sketches") == [(1,)]


def test_a_file_that_is_replaced_or_edited_in_place_is_new(archive):
    index()
    shutil.copy2("videos/trips/launch.mp4", PETS)
    assert find(CAT) == []
    assert index()["pets.mp4"] == "done" and len(places(ROCKET)) == 2

    before, status = library().video_at(PETS).content, PETS.stat()
    with PETS.open("r+b") as file:  # between the blocks of its fingerprint
        file.seek(status.st_size // 4)
        file.write(b"edited")
    os.utime(PETS, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert index()["pets.mp4"] == "done" and library().video_at(PETS).content != before


def test_drives_are_unplugged_swapped_and_remounted(archive, reads):
    first, second = new_drive("first"), new_drive("second")
    with mounted("slot", *first):
        shutil.copy2(PETS, "slot/clip.mp4")
        index("slot")
    assert index("slot") == {} and places() == ["[slot/clip.mp4]"]
    assert (find(CAT)[0].offline, find(CAT)[0].drive) == (True, "slot")

    with mounted("slot", *second):
        shutil.copy2("videos/trips/launch.mp4", "slot/clip.mp4")
        assert index("slot") == {"clip.mp4": "done"}
        assert (places(), places(ROCKET)) == (["[slot/clip.mp4]"], ["slot/clip.mp4"])
    with pytest.raises(videograph.InputError, match="several drives"):
        library().forget(archive / "slot")

    reads.clear()
    with mounted("elsewhere", *first):
        assert places() == ["elsewhere/clip.mp4"]  # with no indexing
        assert index("elsewhere") == {"clip.mp4": "unchanged"} and not reads
    assert places() == ["[elsewhere/clip.mp4]"]
    assert library().forget(archive / "slot") == 1
    assert (places(), places(ROCKET)) == (["[elsewhere/clip.mp4]"], [])


@pytest.mark.parametrize("how", ["link", "mount", "bind"])
def test_a_drive_within_a_folder_may_be_unplugged(archive, how):
    Path("store").mkdir()
    source = ("--bind", "store") if how == "bind" else new_drive("drive")
    with mounted("drive" if how == "link" else "videos/drive", *source) as drive:
        if how == "link":
            Path("videos/drive").symlink_to("../drive")
        shutil.move(PETS, drive)
        index()
    assert index() == {"launch.mp4": "unchanged"}
    expected = {"link": "[drive/pets.mp4]", "mount": "[videos/drive/pets.mp4]"}
    assert places() == [expected.get(how, "store/pets.mp4")]


def test_a_folder_takes_in_those_under_it(archive):
    index("videos/trips")
    index(PETS)
    assert len(library().folders()) == 2
    assert set(index().values()) == {"unchanged"}
    index("videos/trips")
    assert [(status.location.path.name, status.files) for status in library().folders()] == [
        ("videos", 2)
    ]


def test_a_bad_file_is_listed_and_not_tried_again_until_it_changes(archive, reads):
    bad = Path(os.fsdecode(b"videos/bad \xff'; --\n.mp4"))
    bad.write_text("no video")
    os.utime(bad, (1e9, 1e9))
    assert index() == {bad.name: "failed", "pets.mp4": "done", "launch.mp4": "done"}
    reads.clear()
    assert index()[bad.name] == "failed" and not reads
    assert "not a video" in library().folders()[0].failures[bad.absolute()]
    shutil.copy2(PETS, bad)
    assert index()[bad.name] == "done" and not library().folders()[0].failures
    assert str(bad) in places()


def test_forgetting_leaves_no_word_and_no_still(archive):
    shutil.copytree("videos", "videos2")
    index(ignore_speech=False), index("videos2")
    video = library().video_at(PETS)
    secrets = [b"xyloph", b"zanzib", library().still(video.content, 4)[30:90], b"pets.mp4"]
    assert all(secret in stored_bytes() for secret in secrets)

    assert library().forget(archive / "videos") == 2
    assert places() == ["videos2/pets.mp4"] and find('"in Zanzibar"')
    Path("videos2").rename("gone")
    assert library().forget(archive / "videos2" / "pets.mp4") == 1
    assert find(CAT) == find('"in Zanzibar"') == [] and places(ROCKET)
    assert not any(secret in stored_bytes() for secret in secrets)
    with pytest.raises(videograph.InputError, match="nothing at"):
        library().forget(archive / "videos")
    assert PETS.exists()
