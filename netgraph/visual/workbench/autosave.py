"""Keeping the work in a file after every change, so that nothing can lose it."""

from __future__ import annotations

import itertools
import tempfile
from pathlib import Path
from typing import Any

from netgraph.network import Network
from netgraph.storage.model_file import save

KEY = "workbench"  # In the metadata: the data and the loss.


class Autosave:
    """Writes a model file of its own. It never writes over another, the one opened included."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.sentence = "Each change will be saved in a file."
        self._folders = Path.cwd(), Path(tempfile.gettempdir())

    def write(self, net: Network, extras: dict[str, Any]) -> None:
        metadata, net.metadata = net.metadata, net.metadata | {KEY: extras}
        try:
            self.path = self.path or self._claim()
            save(net, self.path)
            self.sentence = f"Saved in {self.path.name}."
        except (OSError, ValueError) as error:
            self.sentence = f"Not saved: {error}. Download the script, or keep this running."
        finally:
            net.metadata = metadata

    def _claim(self) -> Path:
        for folder in self._folders:
            for number in itertools.count(1):
                path = folder / f"workbench{f'-{number}' * (number > 1)}.json"
                try:
                    path.touch(0o666 if folder == self._folders[0] else 0o600, exist_ok=False)
                except FileExistsError:
                    continue
                except OSError:
                    break
                return path
        raise OSError("no folder can be written to")
