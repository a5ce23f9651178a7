"""The stored vectors, their sketches and the stills, against the exact vectors."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.library.archive import add_made_up, made_up_vectors, unit
from videograph.data.cache.entries import Entry
from videograph.data.cache.pictures import PICTURES, append_pictures, compress
from videograph.data.filters import Filters
from videograph.data.library import sketches
from videograph.data.library.store import Library
from videograph.data.library.vectors import Block, group_alike, in_blocks, vectors_of
from videograph.pipeline.library.collection import LibraryCollection
from videograph.pipeline.library.stills import choose_stills
from videograph.pipeline.media.sample import photograph


@pytest.mark.parametrize("seconds", [1, 2, 77, 128])
def test_a_block_keeps_its_vectors(seconds):
    vectors = made_up_vectors(seconds, seconds)[np.arange(seconds) // 2 * 2]  # each is held for 2 s
    block, direction = Block.from_bytes(Block.of(vectors).to_bytes()), unit(vectors[0] - 0.04)
    assert len(block.codes) == (seconds + 1) // 2
    assert np.abs(vectors_of([block]) - vectors).max() < 5e-4
    exact = vectors.astype(float) @ direction
    assert block.products(direction[None])[:, 0] == pytest.approx(exact[::2], abs=1e-3)
    assert np.abs(block.vector(0) - vectors[0]).max() < 5e-4


@pytest.mark.parametrize("seed", range(5))
def test_each_vector_is_near_its_leader(seed):
    vectors = made_up_vectors(seed, 100).astype(np.float32)
    leaders, nearest = group_alike(vectors, 0.9)
    assert len(leaders) == 20 and ((vectors * vectors[leaders[nearest]]).sum(axis=1) >= 0.9).all()
    assert len(group_alike(vectors, 1.1)[0]) == 100


def test_the_shortlist_keeps_the_best_videos_as_the_library_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(sketches, "_SHARD_VECTORS", 500)
    library, random, numbers = Library(tmp_path / "library"), np.random.default_rng(0), []

    def share_kept():
        exact = np.stack([made_up_vectors(number, 150) for number in numbers], dtype=np.float32)
        kept = []
        with library.reading() as contents:
            collection = LibraryCollection(library, contents, Filters())
            for _ in range(15):  # like a sentence, it is only a little nearer to what it describes
                shown = exact[random.choice(len(exact), 3, replace=False), random.integers(150)]
                direction = unit(unit(shown - 0.04).sum(axis=0) + 0.15 * random.normal(size=512))
                found = [int(contents.content_of(v)) for v in collection.pictured(direction, 3)]
                best = np.array(numbers)[np.argsort(-(exact @ direction).max(axis=1))[:3]]
                assert len(found) == 3 and set(found) <= set(numbers)
                kept += list(np.isin(best, found))
        return np.mean(kept)

    for added in (range(50), range(50, 60)):
        for number in added:
            add_made_up(library, tmp_path, number)
        numbers += added
        assert share_kept() > 0.95  # by chance, 60 of the 120 blocks would keep half
    for _ in range(55):
        (tmp_path / f"{numbers.pop(0)}.mp4").unlink()
    assert share_kept() > 0.95


def test_axes_on_which_nothing_varies_add_no_noise(tmp_path, monkeypatch):
    """A sentence's vector is mostly along such axes."""
    monkeypatch.setattr(sketches, "_SHARD_VECTORS", 100)
    monkeypatch.setattr(sketches, "_CENTRES_SAMPLED", 150)
    random, library = np.random.default_rng(0), Library(tmp_path)
    axes = np.linalg.qr(random.normal(size=(512, 512)))[0].T
    blocks = unit(random.normal(size=(200, 4, 20))) @ axes[:20]
    with library.changing() as changes:
        changes.connection.execute("INSERT INTO videos VALUES (1, '', 0, 0, '', 0, '', 0, '')")
        changes._put_sketch(1, "picture", sketches.Sketch.of(blocks, np.zeros(800)))
    direction, errors = axes[0] + 3 * axes[100], []
    with library.reading() as contents:
        for damps_noise in (False, True):
            guesses = sketches.SketchIndex("picture", damps_noise).guess(
                contents.connection, direction
            )
            errors.append(np.std(guesses.products - (blocks @ direction).max(axis=1)))
    assert errors[1] < errors[0] / 2 and errors[1] < 0.05


@pytest.mark.parametrize("shot_seconds", [4, 200])
def test_stills_fit_their_room_however_fast_the_edit(tmp_path, shot_seconds):
    shots = np.arange(200) // shot_seconds
    vectors, frames = made_up_vectors(0, 500)[5 * shots], Entry(tmp_path, "frames", "key")
    with frames.beside(PICTURES).writing() as writer:
        append_pictures(writer, [compress(photograph("astronaut", (384, 384)))] * 400)
    stills = choose_stills(frames, 400, vectors, 9 / 16)
    vector_bytes = sum(len(Block.of(block).to_bytes()) for block in in_blocks(vectors))
    assert len(stills.webp_bytes) + vector_bytes <= 200 * 1000
    assert set(stills.still_of_second) == set(range(len(stills.webp_sizes)))
    width, height = Image.open(io.BytesIO(stills.files()[-1])).size
    assert width / height == pytest.approx(9 / 16, abs=0.01)
    assert (height == 384) == (shot_seconds == 200)
    assert len(stills.webp_sizes) >= 200 // shot_seconds
