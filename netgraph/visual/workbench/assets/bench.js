// The workbench itself: the state that Python sent, the selection, and the lesson's player.

// After these, the old rate and zoom would not suit, and training begins again.
const FRESH_STARTS = ["start", "formula", "dataset", "columns", "loss", "upload"];

const bench = {
  state: null,
  player: null,
  selection: {}, // `{names}` of elements, `{wire: {consumer, place}}`, or nothing.
  isSelectionOwn: false, // Whether the student made it, and not the last edit.
  isWiring: false,
  hasTrained: false,
  drawnRevision: null,
  changes: 0, // How many are on their way to Python.
  board: new Board(),

  edit: (edit) => bench.change(() => bench.connection.edit(edit)),
  upload: (kind, file) => bench.change(() => bench.connection.upload(kind, file)),

  async change(send) {
    hideMessage();
    bench.player?.stop();
    byId("editor").ariaBusy = ++bench.changes > 0;
    if (await send()) byId("welcome").close();
    else {
      // A control must not go on showing a choice that was refused.
      showData();
      showInspector();
    }
    byId("editor").ariaBusy = --bench.changes > 0;
  },

  select(selection, isOwn = true) {
    Object.assign(bench, { selection, isSelectionOwn: isOwn, isWiring: false });
    bench.showSelection();
  },

  showSelection() {
    bench.board.mark(bench.selection);
    byId("board").classList.toggle("wiring", bench.isWiring);
    showInspector();
    showAdvice();
  },

  /** A click, a tap or Enter on a part of a graph. */
  pick(part, extendsSelection) {
    hideMessage();
    const { names = [] } = bench.selection;
    if (bench.isWiring && (part.names || part.wire)) bench.wire(names[0], part);
    else if (extendsSelection && part.names && bench.isSelectionOwn) {
      bench.select({ names: [...new Set([...names, ...part.names])] });
    } else bench.select(part);
  },

  wire(source, { names, wire }) {
    bench.select({ names: [source] }, false);
    if (names) bench.edit({ action: "connect", source, consumer: names[0] });
    else if (wire) bench.edit({ action: "reconnect", source, ...wire });
  },

  toggleWiring() {
    if (bench.selection.names?.length !== 1) return;
    bench.isWiring = !bench.isWiring;
    bench.showSelection();
    bench.board.focus();
  },

  removeSelection() {
    const { names = [], wire } = bench.selection;
    bench.board.focus();
    if (wire) bench.edit({ action: "disconnect", ...wire });
    for (const name of names) bench.edit({ action: "remove", name });
  },
};

/** `cause` is the action of this tab that led to the state, if there was one. */
function showState(state, cause) {
  const isFirst = !bench.state;
  bench.state = state;
  // Places of wires shift with an edit, so only elements stay selected.
  const isFresh = FRESH_STARTS.includes(cause);
  const kept = isFresh ? [] : (bench.selection.names ?? []).filter(elementNamed);
  const isNew = cause && elementNamed(state.selected) && !kept.includes(state.selected);
  const names = isNew ? [state.selected] : kept;
  bench.selection = names.length ? { names } : {};
  showPictures(state, cause);
  document.body.classList.toggle("untrainable", !state.lesson);
  byId("step-mode").disabled = !state.lesson;
  if (isFresh || !state.lesson) dropPlayer();
  if (state.lesson) mountPlayer(state.lesson);
  else setMode("build");
  showPalette();
  showData();
  showSaved(state.saved, state);
  bench.select(bench.selection, bench.isSelectionOwn && !isNew);
  if (isFirst) keepRate();
  if (isFirst && !state.elements.length && !state.canUndo) showWelcome();
}

function showPictures(state, cause) {
  if (state.revision === bench.drawnRevision) return;
  bench.drawnRevision = state.revision;
  if (FRESH_STARTS.includes(cause)) bench.board.chosenZoom = null;
  bench.board.draw(state);
}

function showSaved(sentence, { canUndo, canRedo }) {
  for (const id of ["saved", "kept", "last-kept"]) byId(id).textContent = sentence;
  byId("undo").disabled = !canUndo;
  byId("redo").disabled = !canRedo;
}

function dropPlayer() {
  bench.player?.destroy();
  Object.assign(bench, { player: null, hasTrained: false });
}

/** The rate is the page's and not the network's, so the tab keeps it over a reload. */
function keepRate() {
  const rate = sessionStorage.getItem("rate");
  if (rate && bench.player) {
    byId("rate").value = rate;
    byId("rate").dispatchEvent(new Event("input"));
  }
  onpagehide = () => sessionStorage.setItem("rate", bench.player?.model.rate ?? "");
}

function mountPlayer(lesson) {
  const program = Function(`"use strict"; return (${lesson.program});`)();
  const data = { ...lesson.data, reach: isByHand(bench.state.data.id) ? PEN_REACH : 0 };
  bench.player = mountLesson({ ...lesson, data, program }, {
    from: bench.player,
    keys: () => document.body.dataset.mode === "step" && !document.querySelector("dialog[open]"),
    onPlot: usePen,
    onWeights(parameters) {
      const pairs = lesson.data.weights.map(({ key, slot }) => [key, parameters[slot]]);
      bench.connection.weights = Object.fromEntries(pairs);
      bench.hasTrained = true;
    },
  });
}

function setMode(mode) {
  document.body.dataset.mode = mode;
  for (const name of ["build", "step"]) byId(`${name}-mode`).ariaPressed = name === mode;
  if (mode === "build") document.body.classList.remove("wide");
  bench.player?.arrange();
}

function pressKey(event) {
  const { target, ctrlKey, metaKey, shiftKey, altKey } = event;
  const key = event.key.toLowerCase();
  if (!bench.state || document.querySelector("dialog[open]")) return;
  if (key === "escape" && !byId("message").hidden) return hideMessage();
  if (altKey || target.matches("input[type=text], input[type=number]")) return;
  const isBuilding = document.body.dataset.mode === "build" && !target.matches("select");
  const plain = { delete: bench.removeSelection, backspace: bench.removeSelection,
    w: bench.toggleWiring, escape: () => bench.select(bench.isWiring ? bench.selection : {}) };
  const history = { z: shiftKey ? "redo" : "undo", y: "redo" };
  if ((ctrlKey || metaKey) && history[key]) byId(history[key]).click();
  else if (!ctrlKey && !metaKey && isBuilding && plain[key]) plain[key]();
  else return;
  event.preventDefault();
}

document.querySelector("aside").prepend(byId("data"));
document.querySelector("main h1").textContent = "Backpropagation, step by step";
byId("example").after(byId("standardised"));
connectDialogs();
addEventListener("keydown", pressKey);
for (const action of ["undo", "redo"]) byId(action).onclick = editing({ action });
byId("message-close").onclick = hideMessage;
// On a phone, Run is held at the foot of the screen, far from the plots that it moves.
byId("run").addEventListener("click", ({ target }) => {
  if (getComputedStyle(target.parentNode).position !== "fixed" || bench.player.isRunning) return;
  byId("results").scrollIntoView({ block: "nearest" });
});
byId("build-mode").onclick = () => setMode("build");
byId("step-mode").onclick = () => {
  bench.player.stop();
  setMode("step");
  bench.player.goTo(0);
};
// The check of a weight is shown on the lesson's card.
byId("weights").addEventListener("click", ({ target }) => {
  if (target.closest("button")) setMode("step");
});
for (const { frame } of bench.board.sheets) {
  frame.onpointerdown = dragFromElement;
  // A finger on an element draws a wire and must not scroll. In an SVG, touch-action is ignored.
  const holdStill = (event) => partAt(event.target).names && event.preventDefault();
  frame.addEventListener("touchmove", holdStill, { passive: false });
  frame.onclick = ({ target, shiftKey }) => bench.state && bench.pick(partAt(target), shiftKey);
}
bench.connection = new Connection({
  pictures: showPictures,
  state: showState,
  refusal: showMessage,
  reach: (isReached) => (byId("offline").hidden = isReached),
  saved(sentence, values) {
    showSaved(sentence, { canUndo: true, canRedo: false });
    showTrainedValues(values);
    showAdvice();
  },
});
