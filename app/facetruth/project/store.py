"""`project.sqlite`. Nothing a person said is ever overwritten.

An edit appends rows that carry its id, and the history's `head` says which edits count: a key's
value is its newest row at or before the head. So before and after are both kept, undo and redo
only move the head, and whatever the machine derived from an edit goes and comes back with it.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from facetruth.errors import FacetruthError, InputError
from facetruth.files import encoded
from facetruth.project.rows import Layer, Row
from facetruth.tasks import give_way

FILE = "project.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = 0x46545255

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE images (frame INTEGER PRIMARY KEY, name BLOB NOT NULL);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, author TEXT, time REAL, frame INT, track INT
);
CREATE TABLE facts (key TEXT, edit INT, value TEXT NOT NULL, PRIMARY KEY (key, edit)) WITHOUT ROWID;
CREATE INDEX facts_by_edit ON facts (edit);
CREATE TABLE marks (
    frame INT, strand INT, subject INT, layer INT, edit INT,
    state INT, doubt REAL, reason TEXT, score REAL, author TEXT, data BLOB,
    PRIMARY KEY (frame, strand, subject, layer, edit)
) WITHOUT ROWID;
CREATE INDEX marks_by_edit ON marks (edit, frame) WHERE edit > 0;
CREATE INDEX said_by_strand ON marks (strand, subject, frame) WHERE layer = 2;
CREATE TABLE seen (
    frame INT, subject INT, run INT, unreadable INT, PRIMARY KEY (frame, subject)
) WITHOUT ROWID;
CREATE TABLE outputs (name BLOB PRIMARY KEY, frame INT, digest TEXT, earlier TEXT) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# SQLite takes the other columns from the row that holds the maximum.
_COLUMNS = "frame, strand, subject, layer, state, doubt, reason, score, author, data"
_NEWEST = f"SELECT {_COLUMNS}, max(edit) FROM marks"
_KEY = "frame, strand, subject, layer, edit"
_COUNTS = "(edit = 0 OR (edit <= ? AND edit IN (SELECT id FROM edits)))"
_AMONG = "frame IN (SELECT value FROM json_each(?))"


class Edit(NamedTuple):
    """A step of the history, and where it happened."""

    id: int
    label: str
    frame: int | None
    track: int | None


class Store:
    """All SQL lives here. Frames are given and returned as indexes into the media."""

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.path, self.read_only = folder / FILE, read_only
        self.lock = threading.RLock()
        self._ids: Sequence[int] | None = None
        self._indexes: dict[int, int] = {}
        self._depth = 0
        with self._explained():
            self._db = self._connect()
            try:
                self._check_format()
                pairs = self._db.execute("SELECT key, value FROM settings").fetchall()
            except BaseException:
                self._db.close()
                raise
        self._settings: dict[str, str] = dict(pairs)

    def _connect(self) -> sqlite3.Connection:
        options = ""
        if self.read_only:
            # With no log beside it, nobody is writing, and the folder may be read-only.
            live = self.path.with_name(f"{FILE}-wal").exists()
            options = "?mode=ro" if live or os.access(self.path.parent, os.W_OK) else "?immutable=1"
        address = self.path.absolute().as_uri()
        if not address.startswith("file:///"):  # SQLite wants a Windows share in the path
            address = address.replace("file://", "file:////", 1)
        return sqlite3.connect(
            address + options, uri=True, isolation_level=None, check_same_thread=False
        )

    def _check_format(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        (application,) = self._db.execute("PRAGMA application_id").fetchone()
        (tables,) = self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if not tables and not self.read_only:
            self._db.executescript(_SCHEMA)
        elif application != _APPLICATION_ID:
            raise InputError(self.path, "this is not a Facetruth project")
        elif version > FORMAT_VERSION:
            cause = f"it has format version {version}, and this Facetruth reads {FORMAT_VERSION}"
            raise InputError(self.path, f"{cause}; update Facetruth. Nothing was changed")
        # A commit survives a kill at once, and a power cut once `sync` has run.
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA wal_autocheckpoint = 0")
        self._db.execute("PRAGMA journal_size_limit = 8388608")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # of a garbled table's name
            safe = "The last change was not stored; all earlier ones are safe"
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                cause = f"the disk is full or cannot be written. {safe}"
            elif name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                cause = f"the project is read-only or cannot be opened. {safe}"
            elif name.startswith("SQLITE_BUSY"):
                cause = f"another program is writing to it; close that one. {safe}"
            elif "closed" in str(error):
                cause = "the project is closed"
            elif isinstance(error, sqlite3.ProgrammingError):
                raise
            else:
                raise self.damaged() from error
            raise InputError(self.path, cause) from error

    def damaged(self) -> InputError:
        cause = "the file is damaged or is not a Facetruth project"
        return InputError(self.path, f"{cause}; rename its folder, and import the text files in it")

    def _value(self, stored: str) -> Any:
        try:
            return json.loads(stored)
        except (ValueError, TypeError) as error:
            raise self.damaged() from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, settings included. An inner transaction joins the outer."""
        if self.read_only:
            raise FacetruthError(f"{self.path.parent} is open for reading only")
        with self.lock, self._explained():
            outermost, before = self._depth == 0, self._settings
            if outermost:
                self._db.execute("BEGIN IMMEDIATE")
            self._depth += 1
            try:
                yield
                if outermost:
                    self._db.execute("COMMIT")
            except BaseException:
                if outermost:
                    self._settings = before
                    self._db.rollback()
                raise
            finally:
                self._depth -= 1

    def _all(self, sql: str, *values: object) -> list[Any]:
        with self.lock, self._explained():
            return self._db.execute(sql, values).fetchall()

    def sync(self) -> None:
        """Put all commits on the disk itself, without holding up other threads."""
        with self._explained(), closing(self._connect()) as other:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def copy_to(self, folder: Path) -> None:
        with self._explained(), closing(sqlite3.connect(folder / FILE)) as target:
            self._db.backup(target)

    def close(self) -> None:
        with self.lock:
            self._db.close()

    # Settings are outside the history.

    def get(self, key: str, default: Any = None) -> Any:
        stored = self._settings.get(key)
        return default if stored is None else self._value(stored)

    def put(self, key: str, value: object) -> None:
        text = json.dumps(value)
        if self._settings.get(key) != text:
            with self.transaction():
                self._db.execute("REPLACE INTO settings VALUES (?, ?)", (key, text))
                self._settings = {**self._settings, key: text}

    # Images are keyed by name, so that adding or removing one moves no label.

    def key_by(self, names: Sequence[str], in_order: bool) -> None:
        known = {name: frame for frame, name in self._all("SELECT frame, name FROM images")}
        keys = [encoded(name) for name in names]
        added = list(enumerate((name for name in keys if name not in known), len(known)))
        if added and not self.read_only:
            with self.transaction():
                self._db.executemany("INSERT INTO images VALUES (?, ?)", added)
        known.update((name, frame) for frame, name in added)
        ids = [known[name] for name in keys]
        if len(known) > len(ids) or ids != list(range(len(ids))):
            if in_order:
                cause = "its images changed while they were stills; use another project folder"
                raise InputError(self.path.parent, cause)
            self._ids, self._indexes = ids, {frame: index for index, frame in enumerate(ids)}

    def rename_only_image(self, name: str) -> None:
        with self.transaction():
            self._db.execute("UPDATE images SET name = ?", (encoded(name),))

    def _id(self, index: int) -> int:
        return int(index) if self._ids is None else self._ids[index]

    def _among(self, indexes: Iterable[int]) -> str:
        return json.dumps([self._id(index) for index in indexes])

    def _indexed(self, found: Iterable[Any]) -> Iterable[Any]:
        """Turn the first column into indexes, leaving out images that are gone."""
        if self._ids is None:
            return found
        return [(self._indexes[row[0]], *row[1:]) for row in found if row[0] in self._indexes]

    # The history

    @property
    def head(self) -> int:
        return int(self.get("head", 0))

    def begin_edit(self, label: str, author: str, index: int | None, track: int | None) -> int:
        """Drop what was undone and move the head to a new edit."""
        if undone := [
            edit for (edit,) in self._all("SELECT id FROM edits WHERE id > ?", self.head)
        ]:
            self.put("dropped", [*self.get("dropped", []), *undone])  # `sweep` deletes their marks
        self._db.execute("DELETE FROM facts WHERE edit > ?", (self.head,))
        self._db.execute("DELETE FROM edits WHERE id > ?", (self.head,))
        frame = None if index is None else self._id(index)
        values = label, author, time.time(), frame, None if track is None else int(track)
        edit = self._db.execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
        self.put("head", edit)
        return self.head

    def sweep(self) -> Iterator[None]:
        """Delete the marks of dropped edits, which may be millions, a few in each step."""
        some = f"SELECT {_KEY} FROM marks WHERE edit = ? AND edit > 0 LIMIT 100"
        delete = f"DELETE FROM marks WHERE ({_KEY}) IN ({some})"
        while self.get("dropped"):
            with self.transaction():
                dropped = self.get("dropped")  # again, as another thread may be sweeping too
                if dropped and not self._db.execute(delete, dropped[:1]).rowcount:
                    self.put("dropped", dropped[1:])
            yield

    def edit_up_to(self, last: int) -> Edit | None:
        return self._edit("id <= ? ORDER BY id DESC", last)

    def edit_after(self, earlier: int) -> Edit | None:
        return self._edit("id > ? ORDER BY id", earlier)

    def _edit(self, which: str, value: int) -> Edit | None:
        sql = f"SELECT id, label, frame, track FROM edits WHERE {which} LIMIT 1"
        for edit, label, frame, track in self._all(sql, value):
            return Edit(
                edit, label, frame if self._ids is None else self._indexes.get(frame), track
            )
        return None

    def reach(self, edit: int) -> tuple[range, list[str]]:
        """The frames between an edit's first and last row, and the keys of its facts."""
        rows = "FROM marks WHERE edit = ? AND edit > 0"
        if self._ids is None:
            (ends,) = self._all(
                f"SELECT (SELECT min(frame) {rows}), (SELECT max(frame) {rows})", edit, edit
            )
            indexes = [end for end in ends if end is not None]
        else:
            indexes = [
                i for (i,) in self._indexed(self._all(f"SELECT DISTINCT frame {rows}", edit))
            ]
        keys = [key for (key,) in self._all("SELECT key FROM facts WHERE edit = ?", edit)]
        return range(min(indexes, default=0), max(indexes, default=-1) + 1), keys

    def fact(self, key: str, default: Any = None) -> Any:
        sql = "SELECT value FROM facts WHERE key = ? AND edit <= ? ORDER BY edit DESC LIMIT 1"
        found = self._all(sql, key, self.head)
        return self._value(found[0][0]) if found else default

    def facts(self, prefix: str) -> dict[str, Any]:
        """The facts whose key has a prefix, by the rest of the key."""
        sql = "SELECT key, value, max(edit) FROM facts WHERE key >= ? AND key < ? AND edit <= ?"
        found = self._all(f"{sql} GROUP BY key", prefix, prefix + "\U0010ffff", self.head)
        return {key.removeprefix(prefix): self._value(value) for key, value, _ in found}

    def put_facts(self, facts: Mapping[str, object], edit: int) -> None:
        rows = [(key, edit, json.dumps(value)) for key, value in facts.items()]
        self._db.executemany("REPLACE INTO facts VALUES (?, ?, ?)", rows)

    # Marks

    def rows(self, indexes: Iterable[int]) -> list[Row]:
        """The rows that count on these frames, by frame, strand, subject and rising layer."""
        sql = f"{_NEWEST} WHERE {_AMONG} AND {_COUNTS} GROUP BY frame, strand, subject, layer"
        return list(map(Row._make, self._indexed(self._all(sql, self._among(indexes), self.head))))

    def said(self, strand: int, subject: int, start: int, stop: int) -> Iterator[Row]:
        """People's rows on a strand of a sequence, in order, read a few at a time."""
        own = (
            "INDEXED BY said_by_strand "
            "WHERE layer = 2 AND strand = ? AND subject = ? AND frame >= ? AND frame < ?"
        )
        ahead = f"SELECT max(frame) + 1 FROM (SELECT frame FROM marks {own} ORDER BY 1 LIMIT 256)"
        sql = f"{_NEWEST} {own} AND {_COUNTS} GROUP BY frame"
        while end := self._all(ahead, strand, subject, start, stop)[0][0]:
            found = self._all(sql, strand, subject, start, end, self.head)
            yield from map(Row._make, found)
            start = end
            give_way()

    def add(self, rows: Iterable[Row], edit: int = 0) -> None:
        values = ((self._id(row.frame), int(row.strand), *row[2:-1], edit) for row in rows)
        self._db.executemany(
            f"REPLACE INTO marks ({_COLUMNS}, edit) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            values,
        )

    def drop_proposed(self, rows: Iterable[Row]) -> None:
        keys = [(self._id(r.frame), r.strand, r.subject) for r in rows if r.layer == Layer.PROPOSED]
        sql = "DELETE FROM marks WHERE frame = ? AND strand = ? AND subject = ? AND layer = 0"
        self._db.executemany(sql, keys)

    def drop_machine_work(self) -> None:
        self._db.execute("DELETE FROM marks WHERE layer < 2")
        self._db.execute("DELETE FROM seen")

    # Which frames the machine has been through

    def seen(self, indexes: Iterable[int]) -> dict[int, bool]:
        """Of these frames, those that were processed, and whether they were unreadable."""
        sql = f"SELECT frame, min(unreadable) FROM seen WHERE {_AMONG} GROUP BY frame"
        return dict(self._indexed(self._all(sql, self._among(indexes))))

    def seen_in(self, subject: int, run: int) -> dict[int, bool]:
        """The same for all the stored frames of one run, without holding up other threads."""
        columns = "json_group_array(frame), json_group_array(unreadable)"
        sql = f"SELECT {columns} FROM seen WHERE subject = ? AND run = ?"
        with self._explained(), closing(self._connect()) as other:
            lists = map(json.loads, other.execute(sql, (subject, run)).fetchone())
        return dict(self._indexed(zip(*lists, strict=True)))

    def put_seen(self, subject: int, run: int, unreadable: Mapping[int, bool]) -> None:
        rows = [(self._id(index), subject, run, bad) for index, bad in unreadable.items()]
        self._db.executemany("REPLACE INTO seen VALUES (?, ?, ?, ?)", rows)

    # What was last written to the text outputs

    def outputs(self) -> dict[str, tuple[int | None, str, str]]:
        """By name: the frame that it is about, and its last two digests."""
        found = self._all("SELECT name, frame, digest, earlier FROM outputs")
        index = (lambda frame: frame) if self._ids is None else self._indexes.get
        return {
            name.decode("utf-8", "surrogateescape"): (index(frame), digest, earlier)
            for name, frame, digest, earlier in found
        }

    def put_outputs(self, outputs: Mapping[str, tuple[int | None, str, str]]) -> None:
        rows = [
            (encoded(name), None if i is None else self._id(i), *digests)
            for name, (i, *digests) in outputs.items()
        ]
        with self.transaction():
            self._db.executemany("REPLACE INTO outputs VALUES (?, ?, ?, ?)", rows)
