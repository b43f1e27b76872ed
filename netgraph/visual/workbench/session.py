"""The work on the bench: a network and its data, their history, and what the page is told."""

from __future__ import annotations

import tempfile
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from netgraph.elements import TNetElement
from netgraph.exporters.saved_columns import columns_of
from netgraph.fields import field
from netgraph.graph.dual import role_of
from netgraph.graph.losses import LOSSES
from netgraph.network import Network
from netgraph.storage.model_file import load
from netgraph.visual.workbench import palette
from netgraph.visual.workbench.advice import advice
from netgraph.visual.workbench.autosave import KEY, Autosave
from netgraph.visual.workbench.datasets import Dataset, choices
from netgraph.visual.workbench.display import Display, require_small
from netgraph.visual.workbench.gestures import GESTURES, Request
from netgraph.visual.workbench.snapshot import Snapshot, become

_UNDO_STEPS = 200


class Work(NamedTuple):
    """All that an undo brings back, besides the network."""

    data: Dataset
    loss: str
    own: tuple[Dataset, ...] = ()  # The user's other sets, to come back to.
    table: Any = None  # The file that was opened, to choose other columns of.

    def turned_to(self, data: Dataset) -> Work:
        own = {each.id: each for each in (*self.own, self.data) if each.is_own}
        own.pop(data.id, None)
        return Work(data, _usual_loss(data), tuple(own.values()), self.table)


class Session:
    """Applies the page's edits one at a time. An edit that fails leaves everything as it was."""

    def __init__(self, net: Network, autosave: Autosave, data: Dataset | None = None) -> None:
        require_small(net)
        self.net, self.autosave, self.revision = net, autosave, 0
        self.work = Work(data, _usual_loss(data)) if data else _work_for(net)
        self._past = deque[tuple[Snapshot, Work]](maxlen=_UNDO_STEPS)
        self._future: list[tuple[Snapshot, Work]] = []
        self._latest_action, self._notes = "", list[str]()
        self._selected: str | None = None
        self._display, self._drawn = Display(), -1
        self._actions: dict[str, Callable[[Request], Any]] = {
            "start": self._start,
            "formula": self._formula,
            "dataset": self._dataset,
            "columns": self._columns,
            "loss": self._loss,
            "point": lambda r: self._use(self.data.with_point(net, r.get("x"), r.get("y"))),
            "unpoint": lambda r: self._use(self.data.without_point(net, r.get("x"))),
            "clear_points": lambda _: self._use(self.work.data.cleared()),
        }

    @property
    def data(self) -> Dataset:
        """The rows as this network needs them: one that has a scaling takes the file's units."""
        return self.work.data.in_file_units() if self.net.is_scaled else self.work.data

    def edit(self, request: Request) -> None:
        action = field(request, "action", str)
        if action in ("undo", "redo"):
            self._travel(*(self._past, self._future)[:: 1 if action == "undo" else -1])
        elif action in GESTURES:
            self._change(action, lambda: GESTURES[action](self.net, request))
        elif action in self._actions:
            self._change(action, lambda: self._actions[action](request))
        else:
            raise ValueError(f"there is no action {action[:60]!r}")

    def upload(self, kind: str, name: str, content: bytes) -> None:
        """Take a file's bytes. Its name is only a label, and never a path."""
        if kind not in ("table", "model"):
            raise ValueError("an upload is a table or a model")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "upload")
            path.write_bytes(content)
            try:
                read = self._open_table if kind == "table" else self._open_model
                self._change(kind, lambda: read(path, name[:100]))
            except ValueError as error:
                raise ValueError(str(error).replace(str(path), name[:100])) from None

    def pictures(self) -> dict[str, Any]:
        """Return the part of the state that the page needs to draw the two graphs."""
        net = self.net
        if self._drawn != self.revision:
            self._display.redraw(net)
            self._drawn = self.revision
        numbers = {element: number for number, element in enumerate(net)}
        holders = Counter(p for element in net for p in element.parameters.values())
        return {
            "revision": self.revision,
            "graphs": self._display.graphs,
            "elements": [
                {
                    "name": element.name,
                    "class": type(element).__name__,
                    "role": role_of(type(element)),
                    "groups": [g.name for g in element.group.path] if element.group else [],
                    "sources": [numbers[source] for source in element.Prev],
                    "parameters": [
                        {"role": role, "key": net.store.key_of(p), "value": p.value}
                        | {"frozen": p.frozen, "shared": holders[p] > 1}
                        for role, p in element.parameters.items()
                    ],
                }
                for element in net
            ],
        }

    def state(self) -> dict[str, Any]:
        net, data, loss = self.net, self.data, self.work.loss
        table = self.work.table if data.id == "file" else None
        kinds = {} if table is None else table.attrs["kinds"]
        notes = [*self._notes, *advice(net, data, loss)]
        return self.pictures() | {
            **self._display.lesson(net, data, loss),
            "canUndo": bool(self._past),
            "canRedo": bool(self._future),
            "saved": self.autosave.sentence,
            "notes": notes,
            "selected": self._selected,
            "loss": loss,
            "data": {
                **{key: getattr(data, key) for key in ("id", "name", "classes", "targets")},
                "inputs": (data.columns or {}).get("inputs", data.inputs),
                "rows": len(data.X),
                "columns": [name for name, kind in kinds.items() if kind != "text"],
                "standardise": data.scaling is not None,
            },
            "palette": {
                "elements": palette.entries(),
                "networks": [{"id": id, "label": row[0]} for id, row in palette.READY.items()],
                "datasets": choices([self.work.data, *self.work.own]),
                "losses": [*LOSSES],
            },
        }

    def _change(self, action: str, change: Callable[[], Any]) -> None:
        before, notes = (Snapshot(self.net), self.work), self._notes
        self._notes = notes if action == "weights" else []
        try:
            selected = change()
            require_small(self.net)
        except BaseException:
            before[0].restore(self.net)
            self.work, self._notes = before[1], notes
            raise
        if not action == self._latest_action == "weights":  # A run of training is one step.
            self._past.append(before)
        self._future.clear()
        self._finish(action, selected)

    def _travel(self, source: Any, sink: Any) -> None:
        if not source:
            raise ValueError("there is no further step that way")
        sink.append((Snapshot(self.net), self.work))
        snapshot, self.work = source.pop()
        snapshot.restore(self.net)
        self._notes = []
        self._finish("travel", None)

    def _finish(self, action: str, selected: Any) -> None:
        self._selected = selected.name if isinstance(selected, TNetElement) else None
        self._latest_action, self.revision = action, self.revision + 1
        data, *own = (each.described() for each in (self.work.data, *self.work.own))
        extras = {"data": data, "own": own, "loss": self.work.loss}
        self.autosave.write(self.net, extras)

    def _start(self, request: Request) -> None:
        if (id := field(request, "network", str)) not in palette.READY:
            raise ValueError(f"choose a network from {', '.join(palette.READY)}")
        _, build, data = palette.READY[id]
        build(ready := Network())
        become(self.net, ready)
        if len(self.net) or not self.work.data.is_own:
            self.work = self.work.turned_to(Dataset.generated(data))

    def _formula(self, request: Request) -> None:
        inputs = [*map(str, field(request, "inputs", list | None, None) or ())]
        self._take(palette.formula_network(field(request, "text", str), inputs))

    def _open_model(self, path: Path, _: str) -> None:
        model = load(path)
        self._take(model if isinstance(model, Network) else model.network)

    def _take(self, net: Network) -> None:
        require_small(net)
        if KEY in net.metadata:
            self.work = _work_for(net)
        elif not self.work.data.is_own:
            self.work = self.work.turned_to(_work_for(net).data)
        become(self.net, net)

    def _open_table(self, path: Path, name: str) -> None:
        from netgraph.tables.reader import read_table

        table = read_table(path)
        ends = [[end.name for end in some] for some in (self.net.inputs, self.net.outputs)]
        inputs, targets = (names if names and {*names} <= {*table} else None for names in ends)
        known = columns_of(self.net)
        if known and (known.lags or not {*known.inputs, *known.targets} <= {*table}):
            known = None
        self._use_table(name, table, inputs, targets, True, known)

    def _columns(self, request: Request) -> None:
        if self.work.table is None:
            raise ValueError("open a table first")
        inputs, targets = ([*map(str, field(request, key, list))] for key in ("inputs", "targets"))
        standardise = field(request, "standardise", bool, True)
        known = columns_of(self.net)
        if known and (known.lags or ({*known.inputs}, known.targets) != ({*inputs}, targets)):
            known = None
        self._use_table(self.work.data.name, self.work.table, inputs, targets, standardise, known)

    def _use_table(self, name: str, table: Any, *choices: Any) -> None:
        data, self._notes = Dataset.of_table(name, table, *choices)
        self.work = self.work.turned_to(data)._replace(table=table)
        self._add_lacking_inputs()

    def _dataset(self, request: Request) -> None:
        noise = field(request, "noise", int | float, 0.05)
        id, own = (
            field(request, "id", str),
            {d.id: d for d in (*self.work.own, self.work.data) if d.is_own},
        )
        self.work = self.work.turned_to(own.get(id) or Dataset.generated(id, noise))
        self._add_lacking_inputs()

    def _add_lacking_inputs(self) -> None:
        data, used = self.work.data, self.work.data.places(self.net)
        names = [n for at, n in enumerate(data.inputs) if at not in used and n not in self.net]
        for name in names:
            self.net.input(name)
        if names and self.net.outputs:
            self._notes.append(f"New input(s) for this data: {', '.join(names)}. Wire them in.")

    def _loss(self, request: Request) -> None:
        if (name := field(request, "name", str)) not in LOSSES:
            raise ValueError(f"choose a loss from {', '.join(LOSSES)}")
        self.work = self.work._replace(loss=name)

    def _use(self, data: Dataset) -> None:
        self.work = self.work.turned_to(data)._replace(loss=self.work.loss)


def _usual_loss(data: Dataset) -> str:
    return "cross-entropy" if data.classes else "squared"


def _work_for(net: Network) -> Work:
    """Return the data that was saved with a network, or else some that suits it."""
    if KEY in net.metadata:
        saved = net.metadata[KEY]
        net.metadata = {key: value for key, value in net.metadata.items() if key != KEY}
        data, *own = map(
            Dataset.restored, [field(saved, "data", dict), *field(saved, "own", list, [])]
        )
        loss = saved.get("loss")
        return Work(data, loss if loss in [*LOSSES] else _usual_loss(data), tuple(own))
    id = "echo" if net.delays else "saddle" if len(net.inputs) > 1 else "step"
    data = Dataset.generated({2: "xor", 3: "sectors"}.get(len(net.outputs), id))
    return Work(data, _usual_loss(data))
