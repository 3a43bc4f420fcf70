"""Results that are slow to get, kept on disk under a hash of what they were got from."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path

import platformdirs

from hlda._utils.printing import warn

_DEFAULT_MEGABYTES = 1000
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE NOT NULL, value BLOB NOT NULL);
"""


def cache_folder() -> Path:
    """Where vectors and a language model's replies are kept. Delete it to clear them.

    It is `HLDA_CACHE_DIR`, if that is set, and otherwise the user's cache folder for hlda.
    """
    return Path(os.environ.get("HLDA_CACHE_DIR") or platformdirs.user_cache_dir("hlda", False))


class Cache:
    """The values that one `source`, such as a model, gave for texts. The texts are not stored.

    The file `kind` stays within HLDA_CACHE_MB by dropping its oldest entries. If it cannot be
    used, the work goes on without it.
    """

    def __init__(self, kind: str, source: str) -> None:
        megabytes = os.environ.get("HLDA_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise ValueError(f"HLDA_CACHE_MB must be a whole number; got {megabytes!r}.")
        self._max_bytes = int(megabytes) * 10**6
        self._path = cache_folder() / f"{kind}.sqlite"
        self._source = blake2b(source.encode(errors="surrogatepass")).digest()

    def get(self, texts: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those of `texts` that have a value, each with it."""
        if self._max_bytes:
            with self._or_without(), self._opened() as database:
                query = "SELECT value FROM entries WHERE key = ?"
                for text in texts:
                    for (value,) in database.execute(query, [self._key(text)]).fetchall():
                        yield text, value

    def put(self, values: Mapping[str, bytes]) -> None:
        if self._max_bytes:
            with self._or_without(), self._opened() as database:
                entries = [(self._key(text), value) for text, value in values.items()]
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries)
                database.commit()
                while self._path.stat().st_size > self._max_bytes and _drop_oldest(database):
                    database.commit()

    def _key(self, text: str) -> bytes:
        data = text.encode(errors="surrogatepass")
        return blake2b(data, digest_size=16, key=self._source).digest()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=30)) as database:
            self._path.chmod(0o600)
            if not self._path.stat().st_size:
                database.executescript(_SCHEMA)
            yield database

    @contextmanager
    def _or_without(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._max_bytes = 0
            warn(
                f"The cache {self._path} cannot be used ({error}), so this work is not kept. "
                "Delete it, or set HLDA_CACHE_DIR to another folder."
            )


def _drop_oldest(database: sqlite3.Connection) -> int:
    """Drops a tenth of the entries, and returns their number."""
    return database.execute(
        "DELETE FROM entries WHERE rowid <= "
        "(SELECT (9 * min(rowid) + max(rowid)) / 10 FROM entries)"
    ).rowcount
