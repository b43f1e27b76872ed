"""Writing files so that a kill, a full disk or another writer leaves them whole."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".netgraph-"
_PATIENCE = 1.0  # Seconds. A virus scanner or an indexer lets go of a file sooner than this.


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Replace the file at `path` in one step, and return the path. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device cannot be replaced.
        Path(path).write_bytes(data)
        return Path(path)
    target = real_path(path)
    with _blaming(path), _draft_in(target.parent) as draft:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, target)
    return Path(path)


def require_writable(folder: Path) -> None:
    """Fail now, rather than when the work is done."""
    # Not with tempfile, which on Windows takes a refusal for a name in use, and tries on and on.
    with _blaming(folder), _draft_in(folder) as draft:
        draft.open("xb").close()


def real_path(path: str | os.PathLike[str]) -> Path:
    """Follow links. Unlike `Path.resolve`, leave a loop of them for the system to refuse."""
    return Path(os.path.realpath(path))


@contextmanager
def locked(lock: Path, wait: float = 0) -> Iterator[None]:
    """Hold a lock file, or raise TimeoutError. The system frees the lock of a killed process."""
    from filelock import FileLock

    with FileLock(lock, timeout=wait):
        try:
            yield
        finally:
            # Only its holder may remove it. Windows refuses, but there filelock does it.
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Yield a new name for a draft, under a lock that tells other writers that it is in use."""
    for name in {Path(name).stem for name in _names_in(folder) if name.startswith(_PREFIX)}:
        with suppress(OSError), locked(folder / f"{name}.lock"):  # So its writer was killed.
            (folder / f"{name}.tmp").unlink()
    draft = folder / f"{_PREFIX}{secrets.token_hex(6)}.tmp"
    with ExitStack() as stack:
        with suppress(OSError):  # Where there are no locks, nobody clears drafts either.
            stack.enter_context(locked(draft.with_suffix(".lock"), _PATIENCE))
        try:
            yield draft
        finally:
            with suppress(OSError):
                draft.chmod(0o600)  # Windows does not remove a read-only file.
            with suppress(OSError):
                draft.unlink()


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except PermissionError:  # A drop box can be written to, but not listed.
        return []


def _replace(draft: Path, target: Path) -> None:
    """Rename, with a few tries, since Windows refuses while any program has either file open."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if time.monotonic() > deadline:
                advice = f"{error.strerror}; it may be read-only, or open in another program"
                raise PermissionError(error.errno, advice) from None
            time.sleep(_PATIENCE / 20)


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name the user's path in an error, rather than the draft's."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
