import shutil

import pytest

from videograph.pipeline.media.sample import PHOTOGRAPHS, compose


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """Five tiny videos, of 2 to 2.8 s."""
    folder = tmp_path_factory.mktemp("shelf")
    for number, name in enumerate(PHOTOGRAPHS[:5]):
        compose(folder / f"{number}.mp4", [(name, 2 + number / 5)], (160, 90))
    return folder


@pytest.fixture
def videos(folder):
    """Three copies of the analysed story, under names that could collide."""
    for name in ("a.mp4", "a.MOV", "deep/a.mp4"):
        (folder / "videos" / name).parent.mkdir(exist_ok=True)
        shutil.copy("story.mp4", folder / "videos" / name)
    return folder / "videos"
