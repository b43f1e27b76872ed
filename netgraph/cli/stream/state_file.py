"""The state file of ``netgraph stream``: one stream at a time, and never far behind it."""

from __future__ import annotations

import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import netgraph as ng
from netgraph.atomic import locked, real_path, require_writable
from netgraph.cli.terminal import tell

SAVE_EVERY = 10.0  # Seconds. It leaves a slow disk room to have every row within 30.


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep other streams from the file, by whatever path they reach it."""
    file = real_path(path)
    require_writable(file.parent)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(file.with_name(f".{file.name}.lock")))
        except TimeoutError:
            raise ValueError(
                f"{path} is in use by another stream; stop that one, or give another --state"
            ) from None
        yield


class Saver:
    """Saves from a thread of its own, so that waiting for input or output delays nothing."""

    def __init__(self, path: Path, learner: Callable[[], ng.OnlineLearner]) -> None:
        self._path, self._learner = path, learner
        self._spare_name = f"{path.stem}-{secrets.token_hex(4)}.json"
        self._spare: Path | None = None
        self._is_behind = False
        self._turn, self._ended = threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_up, daemon=True).start()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold saves back while the learner changes, and have the next one follow."""
        with self._turn:
            self._is_behind = True
            yield

    def finish(self) -> None:
        self._ended.set()
        with self._turn:
            problem = self._save()
        if problem:  # Told here, since a closed pipe or a signal may yet replace the exception.
            tell(f"netgraph: error: {problem}")
            raise SystemExit(1)

    def _keep_up(self) -> None:
        told = None
        while not self._ended.wait(SAVE_EVERY):
            with self._turn:
                problem = self._save() if self._is_behind and not self._ended.is_set() else told
            if problem != told:
                with suppress(OSError):
                    if problem:
                        tell(f"netgraph: warning: {problem}. Learning goes on.")
                    else:
                        tell(f"Saving to {self._path} works again.")
            told = problem

    def _save(self) -> str | None:
        """Save in the state file, or else wherever possible, and return what went wrong."""
        try:
            learner = self._learner()
            ng.save(learner, self._path)
        except OSError as error:
            problem = f"cannot save {self._path}: {error.strerror}"
            if self._save_spare(learner):
                problem += f". What was learned is in {self._spare}"
            return problem
        except ValueError as error:
            return str(error)
        self._is_behind = False
        self._keep_only(None)
        return None

    def _save_spare(self, learner: ng.OnlineLearner) -> bool:
        # A file that is open elsewhere leaves its folder usable, and a full disk another disk.
        for folder in (lambda: self._path.parent, tempfile.gettempdir):
            with suppress(OSError), ExitStack() as undo:
                spare = Path(folder(), self._spare_name)
                if spare != self._spare:
                    spare.touch(0o600, exist_ok=False)  # The folder may be a public one.
                    undo.callback(spare.unlink)
                ng.save(learner, spare)
                undo.pop_all()
                self._keep_only(spare)
                return True
        return False

    def _keep_only(self, spare: Path | None) -> None:
        if self._spare and self._spare != spare:
            with suppress(OSError):
                self._spare.unlink()
        self._spare = spare
