"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Replace the file at `path` in one step, and return the path. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device cannot be replaced.
        Path(path).write_bytes(data)
        return Path(path)
    target = Path(path).resolve()
    draft = target.with_name(f".netgraph-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    return Path(path)
