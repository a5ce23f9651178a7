"""Which files a folder run takes."""

import pytest

from videograph.data.videos import video_names, videos_by_stem


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_what_systems_editors_and_cameras_leave_is_skipped(tmp_path):
    originals = [
        "a.mp4",
        "b.insv",
        "c.GIF",
        "card/M4ROOT/CLIP/C0001.MP4",
        "Trip.fcpbundle/Day 1/Original Media/a.mov",
        "Photos Library.photoslibrary/originals/0/a.mov",
        "VID_20240101_120000_00_007.insv",
    ]
    touch(
        tmp_path,
        *originals,
        "@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4",
        "card/@eaDir/a.mp4",
        "#recycle/old.mp4",
        "@Recycle/old.mp4",
        "@Recently-Snapshot/GMT+01/a.mp4",
        ".@__thumb/a.mp4",
        "$Recycle.Bin/S-1-5-21/$R1.mp4",
        "RECYCLER/S-1-5-21-7/Dc1.avi",
        "__MACOSX/a.mp4",
        "._a.mp4",
        "Adobe Premiere Pro Video Previews/Trip.PRV/Rendered.mpeg",
        "Trip.fcpbundle/Day 1/Transcoded Media/Proxy Media/a.mov",
        "Photos Library.photoslibrary/resources/derivatives/a.mov",
        "CacheClip/1/a.mov",
        "Proxies/a_Proxy.mov",
        "Proxy/a.mov",
        "a_proxy.mov",
        "card/M4ROOT/SUB/C0001S03.MP4",
        "LRV_20240101_120000_11_007.insv",
        *("a.LRV", "a.LRF", "a.THM", "a.srt", "a.mp4.part"),
        *("a.mp4.summary/summary.mp4", "a.moment.mp4"),
    )
    assert video_names(tmp_path) == sorted(originals)


@pytest.mark.parametrize(
    "name",
    [
        *("#1 hits", "@home", "$5 meals", "recycle", "Recycler", "Trash", "Cache", "Previews"),
        *("Proxy", "Proxies", "SUB", "Render Files", "resources", "my #recycle", "CacheClips"),
    ],
)
def test_a_persons_folder_is_never_skipped(tmp_path, name):
    names = sorted(["other.mp4", "vote by proxy.mp4", f"{name}/a.mp4", f"{name}/C0001S03.MP4"])
    touch(tmp_path, *names)
    assert video_names(tmp_path) == names


def test_clutter_can_be_asked_for(tmp_path):
    touch(tmp_path, "#recycle/trip/a.mp4", "a.mov", "Proxy/a.mov")
    assert video_names(tmp_path / "#recycle") == ["trip/a.mp4"]
    assert video_names(tmp_path, include=["proxy"]) == ["Proxy/a.mov"]


def test_a_link_to_something_absent_is_listed(tmp_path):
    touch(tmp_path, "a.avi", "a.gif", "notes.txt")
    targets = {"drive": "absent", "a.txt": "absent", "loop": "loop", "present": "notes.txt"}
    for name, target in targets.items():
        (tmp_path / name).symlink_to(target)
    assert video_names(tmp_path, include=["*.avi"]) == ["a.avi", "drive", "loop"]
    assert video_names(tmp_path, exclude=["drive", "a.*"]) == ["loop"]
    assert videos_by_stem(tmp_path) == {"a": tmp_path / "a.avi"}
