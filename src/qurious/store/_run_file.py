"""A run's one SQLite file: how it is opened, locked and written."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any, Self

from qurious.errors import DamagedFileError, InputError, QuriousError

FORMAT = 1

_APPLICATION = int.from_bytes(b"QRUN")
_TABLES = {
    "facts": "name TEXT PRIMARY KEY, json TEXT NOT NULL",
    "batches": "id INTEGER PRIMARY KEY, key BLOB UNIQUE, circuits INTEGER NOT NULL,"
    " shots INTEGER NOT NULL, seconds REAL NOT NULL, answer BLOB",
    "results": "name TEXT PRIMARY KEY, packed BLOB NOT NULL",
    "events": "id INTEGER PRIMARY KEY, time TEXT NOT NULL, json TEXT NOT NULL",
}
_FOREIGN = "is not a qurious run file. Move it away, or choose another folder with --out."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is in use by another process. Let that one finish, or stop it.",
    sqlite3.SQLITE_NOTADB: _FOREIGN,
}
# SQLite's errors for a file whose tables are not as they were written; text that is no longer UTF-8
# fails in Python's own module, and has no code.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, None)


class RunFile:
    """The SQLite file in which a run keeps its settings, measurements, answers and result.

    Use it in a `with` block. One process at a time holds the file, and any of that one's threads
    may use it. The lock ends with the process.

    Parameters
    ----------
    path
        The file, which is made if it does not exist.

    Raises
    ------
    InputError
        If another process holds the file, or it is no run file, or has a newer format.
    DamagedFileError
        If it is corrupted.

    Notes
    -----
    A new or restarted run stays a draft until its first write. So a run that is refused leaves no
    file, and does no harm to the one that it would have replaced.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self._lock = RLock()
        self._draft: dict[str, Any] | None = None
        self._made = [folder for folder in self.path.parents if not folder.exists()]
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{str(path)!r} cannot be written: {error.strerror}.") from error
        with self._explained():
            self._db = sqlite3.connect(
                self.path, timeout=0.2, isolation_level=None, check_same_thread=False
            )
            try:
                self._open()
            except BaseException:
                self._db.close()
                raise

    @property
    def has_work(self) -> bool:
        """Whether it holds a result, a job's answer, or the receipt of a job in a queue.

        A run whose first job was refused has none, and must not block the corrected command.
        """
        places = "results", "batches WHERE key NOT NULL"
        return any(self.read(f"SELECT 1 FROM {place} LIMIT 1") for place in places)

    def read(self, query: str, *arguments: object) -> list[Any]:
        """Return the rows that an SQL `query` finds, with `arguments` for its question marks."""
        with self._explained():
            return self._db.execute(query, arguments).fetchall()

    def write(self, statement: str, *arguments: object, sync: bool = True) -> int:
        """Commit, and return the new row's id. Without `sync`, only a power cut can undo it."""
        with self._explained():
            if not self._db.in_transaction:
                self._db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                if self._draft is not None:  # a failed write took it along
                    self.restart(**self._draft)
            with self._db:
                row = self._db.execute(statement, arguments).lastrowid
            self._draft = None
            return row or 0

    def fact(self, name: str) -> Any:
        """Return the plain data kept under `name`, or None."""
        found = self.read("SELECT json FROM facts WHERE name = ?", name)
        with self.decoding():
            return json.loads(found[0][0]) if found else None

    def note(self, name: str, value: Any) -> None:
        """Keep plain data under `name`."""
        self.write("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def restart(self, **facts: Any) -> None:
        """Draft a new run, which holds only `facts`."""
        with self._explained():
            self._draft = facts
            self._db.execute("BEGIN")
            for table in _TABLES:
                self._db.execute(f"DELETE FROM {table}")
            rows = [(name, json.dumps(value)) for name, value in facts.items()]
            self._db.executemany("INSERT INTO facts VALUES (?, ?)", rows)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Take any failure to decode what was read for damage, which SQLite may not notice."""
        try:
            yield
        except QuriousError:
            raise
        except Exception as error:  # it surfaces as almost any error of zlib, json or NumPy
            raise self._damaged() from error

    def close(self) -> None:
        """Release the file, and remove it if no run was ever written to it."""
        with self._lock:
            with suppress(sqlite3.Error, OSError):
                self._db.rollback()
                if not any(
                    self._db.execute(f"SELECT 1 FROM {t} LIMIT 1").fetchall() for t in _TABLES
                ):
                    # While the lock is held, so that no other process has begun a run in it.
                    self._db.execute("PRAGMA journal_mode = OFF")
                    self.path.unlink()
                    for folder in self._made:
                        folder.rmdir()
            self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> None:
        def pragma(text: str) -> Any:
            return self._db.execute(f"PRAGMA {text}").fetchone()[0]

        # The lock is the operating system's, so it dies with the process. Holding it throughout
        # also lets the write-ahead log do without shared memory, which network drives lack.
        pragma("locking_mode = EXCLUSIVE")
        self._db.executescript("BEGIN EXCLUSIVE; COMMIT")
        if pragma("application_id") != _APPLICATION:
            if pragma("schema_version"):
                raise InputError(f"{str(self.path)!r} {_FOREIGN}")
            self._db.executescript(
                f"BEGIN; PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};"
                + "".join(f"CREATE TABLE {name} ({columns});" for name, columns in _TABLES.items())
                + "COMMIT"
            )
        if (found := pragma("user_version")) > FORMAT:
            raise InputError(
                f"{str(self.path)!r} has format {found}, and this qurious reads up to {FORMAT}. "
                "Upgrade qurious."
            )
        pragma("journal_mode = WAL")

    def _damaged(self) -> DamagedFileError:
        return DamagedFileError(
            f"{str(self.path)!r} is damaged. Restore a copy, or choose another folder with --out."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except UnicodeDecodeError as error:  # in a message that quotes a damaged table
            raise self._damaged() from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if (code := code and code & 0xFF) in _CAUSES:
                raise InputError(f"{str(self.path)!r} {_CAUSES[code]}") from error
            if code in _DAMAGE and not isinstance(error, sqlite3.ProgrammingError):
                raise self._damaged() from error
            # Not an InputError, which as a ValueError could pass for a model that cannot fit.
            raise QuriousError(
                f"{str(self.path)!r} could not be written: {error}. All that was saved is safe. "
                "Make sure that the disk has room and is writable, then resume the run."
            ) from error
