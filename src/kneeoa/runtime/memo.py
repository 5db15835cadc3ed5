"""Results of per-image work, remembered in the scratch folder so that none is made twice."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from kneeoa.runtime import local
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import hash_value
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.progress import console

Item = TypeVar("Item")
Result = TypeVar("Result")

COMMIT_EVERY = 50


def remembered_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    keys: Sequence[str],
    label: str,
    recipe: Any,
    is_lasting: Callable[[Result], bool],
    **options: Any,
) -> Iterator[Result]:
    """`parallel_map`, for the items whose key is new under this `recipe`.

    The recipe and an item's key must together hold everything that decides its result.
    """
    if not items:
        return
    path = local.scratch("prepared") / f"{hash_value(recipe)[:20]}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=600)) as store:
            store.execute("PRAGMA page_size = 65536")
            store.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result BLOB)")
            known = {key for (key,) in store.execute("SELECT key FROM results")}
            new = [item for item, key in zip(items, keys, strict=True) if key not in known]
            if len(new) < len(items):
                console.print(
                    f"{label}: {len(items) - len(new):,} of {len(items):,} are remembered"
                )
            made = parallel_map(function, new, label, **options)
            for count, key in enumerate(keys, 1):
                if key in known:
                    found = store.execute("SELECT result FROM results WHERE key = ?", [key])
                    yield pickle.loads(found.fetchone()[0])
                    continue
                if is_lasting(result := next(made)):
                    store.execute("REPLACE INTO results VALUES (?, ?)", (key, pickle.dumps(result)))
                if count % COMMIT_EVERY == 0 or count == len(keys):
                    store.commit()
                yield result
            store.commit()
            next(made, None)  # lets the progress bar close
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Could not use {path} ({error}). Free some disk, or delete that file, and run again."
        ) from error
