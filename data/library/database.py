"""The library's one SQLite file: making it, its format version, and its transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from videograph.data.errors import SetupError
from videograph.data.locks import claim

FORMAT = 1
FILE_NAME = "library.sqlite"
_APPLICATION_ID = int.from_bytes(b"VGLB")  # SQLite's mark of whose file it is
_PAGE_BYTES = 16384  # with smaller pages, much of the room beside a still stays empty
_PAGES_KEPT = 32  # by a reader, which sees few twice; filling a larger cache costs it time
_WAIT_SECONDS = 600  # for another writer
_SCHEMA = Path(__file__).with_name("schema.sql")


class LibraryError(SetupError):
    """The library cannot be used as it is. Nothing in it was changed."""


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """Sees the library as it was at one moment. One that is not made yet reads as empty."""
    with _explained(folder):
        if (folder / FILE_NAME).exists():
            with closing(_connect(folder)) as connection:
                connection.executescript(f"PRAGMA cache_size = {_PAGES_KEPT}; BEGIN;")
                if _has_tables(connection, folder):
                    yield connection
                    return
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(_SCHEMA.read_text("utf-8"))
            yield connection


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """All of the block's changes are kept, or none."""
    with _explained(folder), closing(_connect_to_write(folder)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection
        connection.execute("UPDATE library SET edition = edition + 1")
        connection.execute("COMMIT")


def shrink(folder: Path) -> None:
    """Gives the room of deleted rows back to the disk, and empties the log, which has copies."""
    with _explained(folder), closing(_connect_to_write(folder)) as connection:
        connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")


def _connect(folder: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(folder / FILE_NAME, _WAIT_SECONDS, isolation_level=None)
    try:
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
            raise
        # A full disk has no room for the log's index. A sole user of the file keeps it in memory.
        connection = sqlite3.connect(folder / FILE_NAME, _WAIT_SECONDS, isolation_level=None)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _connect_to_write(folder: Path) -> sqlite3.Connection:
    if not (folder / FILE_NAME).exists():
        _make_private_file(folder)
    connection = _connect(folder)
    try:
        if not _has_tables(connection, folder):
            _make_tables(connection, folder)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
    except BaseException:
        connection.close()
        raise
    return connection


def _make_private_file(folder: Path) -> None:
    """SQLite gives its log the same mode. A folder that holds other things is left as it is."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()) and folder.stat().st_uid == os.getuid():
        folder.chmod(0o700)
    (folder / FILE_NAME).touch(0o600)


def _make_tables(connection: sqlite3.Connection, folder: Path) -> None:
    with claim(folder, FILE_NAME):
        if not _has_tables(connection, folder):  # another run may have made them meanwhile
            connection.executescript(
                f"""
                PRAGMA page_size = {_PAGE_BYTES};
                PRAGMA auto_vacuum = INCREMENTAL;
                PRAGMA journal_mode = WAL;
                BEGIN IMMEDIATE;
                {_SCHEMA.read_text("utf-8")}
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA user_version = {FORMAT};
                COMMIT;
                """
            )


def _has_tables(connection: sqlite3.Connection, folder: Path) -> bool:
    """Refuses a file that is not ours, or is from a newer version."""
    application, version, table_count = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if table_count and application != _APPLICATION_ID:
        raise LibraryError(
            f"{str(folder / FILE_NAME)!r} is another program's; give --library another folder"
        )
    if version > FORMAT:
        raise LibraryError(
            f"the library in {str(folder)!r} is from a newer VideoGraph (format {version}); "
            "upgrade, or give --library another folder"
        )
    return bool(table_count)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its finer part
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            remedy = "restore it from a backup, or delete it and index again"
        elif isinstance(error, sqlite3.OperationalError):
            remedy = "check the free space and permissions there, then run again"
        else:
            raise
        message = f"cannot use the library in {str(folder)!r} ({error}); {remedy}"
        raise LibraryError(message) from error
