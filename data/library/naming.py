"""Which of the library's files and folders a path means, though their drive may be unplugged."""

from collections import defaultdict
from pathlib import Path

from videograph.data.errors import InputError
from videograph.data.library.contents import Contents
from videograph.data.library.files import SPOT_COLUMNS, Spot
from videograph.data.volumes import Mount


def rows_named(contents: Contents, path: Path) -> tuple[list[int], list[int]]:
    """The ids of the files and of the folders that are, or last were, at or under a path.

    If there are none, its last part may be the name or the id of a drive.
    """
    spots = {
        (table, row_id): Spot.from_columns(*columns)
        for table in ("files", "folders")
        for row_id, *columns in contents.connection.execute(
            f"SELECT id, {SPOT_COLUMNS} FROM {table}"
        )
    }
    top = Spot.of(path)
    named = {row: spot for row, spot in spots.items() if _is_under(spot, top)}
    if named:
        others = _other_drives_in_a_slot(list(named.values()), path)
        named = {row: spot for row, spot in named.items() if spot.place.volume not in others}
    elif path.parent == Path.cwd() and not path.exists():
        named = {row: s for row, s in spots.items() if path.name in (s.drive, s.place.volume)}
        _check_one_drive(list(named.values()), path.name)
    files = [row_id for table, row_id in named if table == "files"]
    return files, [row_id for table, row_id in named if table == "folders"]


def _is_under(spot: Spot, top: Spot) -> bool:
    is_on_volume = spot.place.volume == top.place.volume
    return Path(spot.last_path).is_relative_to(top.last_path) or (
        is_on_volume and Path(spot.place.path).is_relative_to(top.place.path)
    )


def _other_drives_in_a_slot(spots: list[Spot], path: Path) -> set[str]:
    """Where several cards have had one mount point, the path means the one that is there now."""
    by_slot = defaultdict(list)
    for spot in spots:
        by_slot[spot.place.mount].append(spot)
    others: set[str] = set()
    for slot, slot_spots in by_slot.items():
        volumes = {spot.place.volume for spot in slot_spots}
        if (mounted := Mount.holding(Path(slot)).volume) in volumes:
            others |= volumes - {mounted}
        else:
            _check_one_drive(slot_spots, str(path))
    return others


def _check_one_drive(spots: list[Spot], asked: str) -> None:
    drives = sorted({f"{spot.drive!r} is {spot.place.volume}" for spot in spots})
    if len({spot.place.volume for spot in spots}) > 1:
        raise InputError(
            f"{asked!r} could mean several drives; plug in the one to forget, or give its id in "
            f"place of the path ({', '.join(drives)})"
        )
