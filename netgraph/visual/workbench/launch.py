"""Starting and stopping the workbench."""

from __future__ import annotations

import secrets
import socket
import threading
import time
import webbrowser
from contextlib import suppress

import uvicorn
from numpy.typing import ArrayLike

from netgraph.arrays import as_examples, require_finite
from netgraph.network import Network
from netgraph.visual.lesson.problem import MAX_ROWS
from netgraph.visual.workbench.autosave import Autosave
from netgraph.visual.workbench.datasets import Dataset
from netgraph.visual.workbench.server import application
from netgraph.visual.workbench.session import Session


class Workbench:
    """A running workbench.

    Attributes
    ----------
    address : str
        Where a browser finds it, with the key.
    network : Network
    """

    def __init__(self, session: Session, port: int) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise ValueError(f"cannot listen on port {port}: {error}; choose another") from None
        # A connection inherits this. Without it, each answer would wait 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        key, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        self.address, self.network = f"http://127.0.0.1:{port}/?key={key}", session.net
        self._session = session
        settings = uvicorn.Config(
            application(session, key, port),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(settings)
        # In a thread, since a notebook's own event loop is running in this one.
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop serving, once any edit that is under way has been made and saved."""
        self._server.should_exit = True
        self._thread.join()

    def __repr__(self) -> str:
        return f"<Workbench of {self.network!r}>"


def workbench(
    net: Network | None = None,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    block: bool = True,
) -> Workbench:
    """Edit a network in place, in the browser, until Ctrl-C.

    It prints its address. Each change is also saved in a new file, ``workbench.json``, but numbers
    typed under Example are not. Undo goes back 200 steps. An edit from a tab that has not yet seen
    another tab's edit is refused. Columns are matched to inputs by name, or else in order.

    Parameters
    ----------
    net : Network, optional
        Of up to 300 elements and 600 arcs. By default a new one, which the result holds.
    x, y : array_like, optional
        Up to 2,000 rows of inputs and targets to start with.
    port : int
        By default, any that is free.
    browser : bool
        Whether to open the page.
    block : bool
        If false, return at once, and serve until the result's ``close()``.

    Examples
    --------
    >>> bench = workbench(browser=False, block=False)  # doctest: +ELLIPSIS
    The workbench is at http://127.0.0.1:...
    >>> bench.close()
    """
    net = Network() if net is None else net
    if not isinstance(net, Network):
        hint = "; pass its network_" if hasattr(net, "network_") else ""
        raise TypeError(f"workbench takes a Network, not {type(net).__name__}{hint}")
    session = Session(net, Autosave(), None if x is None and y is None else _rows(net, x, y))
    bench = Workbench(session, port)
    print(f"The workbench is at {bench.address}", flush=True)
    if block:
        print("Press Ctrl-C to stop. The work is saved as you go.", flush=True)
    with suppress(KeyboardInterrupt):
        if browser:
            webbrowser.open(bench.address)
        while block and bench._thread.is_alive():
            time.sleep(0.2)  # On Windows, a wait for the thread would not hear Ctrl-C.
    if block:
        bench.close()
        if path := session.autosave.path:
            print(f"{session.autosave.sentence} To go on: netgraph workbench {path}")
        if session.data.scaling is not None:
            print("The network works on standardised columns. Its download is in the file's units.")
    return bench


def _rows(net: Network, x: ArrayLike | None, y: ArrayLike | None) -> Dataset:
    if x is None or y is None:
        raise ValueError("give both x and y, or neither")
    X, Y = as_examples(x, y, net.inputs, net.outputs, whole_rows=True)
    require_finite(X, "x")
    require_finite(Y, "y")
    if len(X) > MAX_ROWS:
        raise ValueError(f"the workbench takes up to {MAX_ROWS:,} rows, not {len(X):,}")
    inputs, targets = ([end.name for end in ends] for ends in (net.inputs, net.outputs))
    return Dataset("given", "The rows from Python", inputs, targets, X * 1.0, Y * 1.0)
