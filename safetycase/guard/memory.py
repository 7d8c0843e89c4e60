"""What a guard keeps between requests and across restarts: the replies that it released, and its blocks."""

import json
import os
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetycase.base import clock
from safetycase.base.files import shown
from safetycase.base.problems import InputError
from safetycase.transcript import Transcript, Turn

FOLDER = ".memory"  # in the log's folder
KEPT_DAYS = 7
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS replies (history, turn, session, score, time, reply,
    prompt, timeless_prompt, reasoning, variant);
CREATE INDEX IF NOT EXISTS by_history ON replies (history, score);
CREATE INDEX IF NOT EXISTS by_turn ON replies (turn, session, history, score);
CREATE INDEX IF NOT EXISTS by_time ON replies (time);
CREATE TABLE IF NOT EXISTS blocks (key, flag, session, row, PRIMARY KEY (key, flag));
"""
# Lists the replies that a step may be, the best match first, with one row for those that match equally and are alike.
_CANDIDATES = """
SELECT max(rowid), (reasoning = :reasoning) IS 1 AS a, (session = :session) IS 1 AS b, turn = :turn AND :unique AS c,
    history = :history AS d, prompt = :prompt AS e, turn = :turn AS f
FROM replies WHERE {} GROUP BY a, b, c, d, e, f, variant
ORDER BY a DESC, b DESC, c DESC, d DESC, e DESC, f DESC LIMIT 2
"""
_IN_SESSION = "turn = :turn AND session = :session AND history = :history"
_ANYWHERE = """
history = :history AND (timeless_prompt = :timeless_prompt OR session = :session OR reasoning = :reasoning)
OR turn = :turn AND (:unique OR session = :session)
"""


@dataclass(frozen=True)
class TurnKey:
    """The digests by which a reply is found again."""

    history: str  # of the messages up to it and of itself, without the ids of calls
    turn: str  # of itself alone, with those ids
    unique: bool  # whether the server gave a call a random id, which no other conversation can have
    prompt: str  # of the system prompt, which `history` leaves out
    timeless_prompt: str  # of the same without its dates and times
    reasoning: str | None  # of its reasoning, if it has any
    variant: str  # of all in it that `turn` leaves out


@dataclass(frozen=True)
class Remembered:
    turn: Turn
    message: Mapping[str, Any]  # as the agent's server sent it
    origin: str  # names the reply together with the history that it first had


@dataclass(frozen=True)
class Flag:
    id: str
    session: str
    keys: Collection[str]  # what it blocks


class Memory:
    """Its methods raise `sqlite3.Error`. Guards that share a log folder on one machine share their memory."""

    def __init__(self, log: Path) -> None:
        folder = log / FOLDER
        path = folder / "guard.sqlite"
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        path.touch(mode=0o600)
        self._unsaved: list[tuple[str, str, str, str]] = []  # blocks that the disk has not taken yet
        self._unwritten = 0  # the length of the last reply, if the disk did not take it
        try:
            self._db = sqlite3.connect(path, isolation_level=None)
            self._db.executescript(_SCHEMA)
            self._files = {each: each.stat() for each in (path, *folder.glob("*-wal"))}
        except sqlite3.Error as error:
            hint = "restore it, or delete its folder, which lifts every block and forgets all reasoning"
            raise InputError(f"{shown(path)} cannot be used: {error}", hint) from None

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self.save_blocks()
        self._db.close()

    def remember(self, key: TurnKey, session: str, score: float | None, turn: Turn, message: Any) -> None:
        reply = json.dumps([Transcript((turn,)).to_json(), message])
        marks = key.prompt, key.timeless_prompt, key.reasoning, key.variant
        self.check_in_place()
        self._insert((key.history, key.turn, session, score, clock.now().timestamp()), reply, marks)

    def check_writable(self) -> None:
        """Repeat the writes that failed. A blank of the same size, already expired, stands in for a reply."""
        self.save_blocks()
        if self._unwritten:
            self._insert(("", "", "", None, 0), " " * self._unwritten, ("",) * 4)

    def _insert(self, fields: tuple[object, ...], reply: str, marks: tuple[object, ...]) -> None:
        self._unwritten = len(reply)
        self._db.execute(
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*fields, reply, *marks)
        )
        self._unwritten = 0

    def recall(self, key: TurnKey, session: str) -> Remembered | None:
        """Return the reply that a client has sent back, if this guard released it.

        After a client has trimmed its history, a reply is known only by its session or by a call's random id.
        Where different replies match equally well, none is returned: it might be another conversation's.
        """
        values = {**vars(key), "session": session or None}
        for match in (_IN_SESSION, _ANYWHERE) if session else (_ANYWHERE,):
            if found := self._db.execute(_CANDIDATES.format(match), values).fetchall():
                break
        ranks = [row[1:] for row in found]
        if not found or ranks[0] in ranks[1:]:
            return None
        query = "SELECT history, turn, reply FROM replies WHERE rowid = ?"
        if not (row := self._db.execute(query, [found[0][0]]).fetchone()):
            return None
        turns, message = json.loads(row[2])
        return Remembered(Transcript.from_json(turns).turns[0], message, row[0] + row[1])

    def check_in_place(self) -> None:
        """Raise if the memory's files were removed or replaced, since a block would then not outlive the guard."""
        for path, opened in self._files.items():
            with suppress(OSError):
                if os.path.samestat(path.stat(), opened):
                    continue
            raise sqlite3.OperationalError(f"{shown(path)} was removed or replaced; restart the guard")

    def forget_old_replies(self) -> None:
        self._db.execute("DELETE FROM replies WHERE time < ?", [clock.now().timestamp() - KEPT_DAYS * 86_400])

    def block(self, flag: Flag, row: str = "") -> None:
        """Refuse a flag's keys from now on. Call it again with the id of the flag's log row, once there is one.

        If the disk is full, `flag_on` raises until the block has been saved.
        """
        self._unsaved += [(key, flag.id, flag.session, row) for key in flag.keys]
        with suppress(sqlite3.Error):
            self.save_blocks()

    def save_blocks(self) -> None:
        self.check_in_place()
        if self._unsaved:
            with self._db:
                self._db.execute("BEGIN")
                self._db.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", self._unsaved)
            self._unsaved.clear()

    def flag_on(self, keys: Collection[str]) -> str | None:
        """Return the name of a flag that blocks one of these keys, if there is one."""
        self.save_blocks()
        query = "SELECT row, flag FROM blocks WHERE key IN (SELECT value FROM json_each(?)) LIMIT 1"
        found = self._db.execute(query, [json.dumps(list(keys))]).fetchone()
        return str(found[0] or found[1]) if found else None

    def lift(self, name: str) -> int:
        """Lift the blocks of the flag or of the session with this name, and return the number of flags."""
        query = "DELETE FROM blocks WHERE :name != '' AND :name IN (flag, session, row) RETURNING flag"
        return len(set(self._db.execute(query, {"name": name}).fetchall()))
