"""What a run tells a person about their own earlier work on a result."""

from pathlib import Path

from videograph.data.records.cut import Corrections
from videograph.data.results.cuts import read_cut
from videograph.data.results.receipt import read_receipt


def lasting_notices(name: str, folder: Path) -> list[str]:
    """What a person did to a finished result, which each run that handles it should mention."""
    source = read_receipt(folder).source
    made = source and read_cut(folder).cut.corrections_of(source.content)
    return [*([correction_notice(name, made)] if made else []), *edit_notices(folder)]


def correction_notice(name: str, made: Corrections) -> str:
    what = "the shots of its earlier summary" if made.is_inherited else "your corrections"
    return f"{name!r} follows {what}: {made}. Use --reset to forget them."


def set_aside_notice(name: str, made: Corrections) -> str:
    return (
        f"{name!r} has new content, so its corrections ({made}) were set aside. "
        "They apply again if the earlier video comes back."
    )


def edit_notices(folder: Path) -> list[str]:
    return [
        f"Kept {str(folder / file)!r}, which was edited by hand. Delete it to get a new one."
        for file in read_receipt(folder).edited
        if (folder / file).exists()
    ]
