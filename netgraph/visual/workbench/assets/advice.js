// What the page says: the next move, and why a move was refused.

const NEWS_TIME = 8000; // Milliseconds.
let newsTimer = 0;

/** An element's name in a hint. The picture shows no such names, so the element is lit to match. */
const meant = (name) => make("b", { className: "meant" }, name);

/** A sentence, or the pieces of one. */
function nextMove() {
  const { elements, lesson, whyNoLesson, loss } = bench.state;
  const { names, wire } = bench.selection;
  const count = (kind) => elements.filter((element) => element.class === kind).length;
  const read = new Set(elements.flatMap(({ sources }) => sources));
  const loose = elements.findLast((element, k) => !read.has(k) && element.class !== "Output");
  if (bench.isWiring) {
    return ["Now pick the element that ", meant(names[0]), " should feed. Esc cancels."];
  }
  if (wire) return "Pick an element above to insert it on this wire, or cut the wire below.";
  const unfed = elements.find((element) => element.class === "Delay" && !element.sources.length);
  if (unfed) {
    return ["Drag to ", meant(unfed.name), " from the element whose last signal it should hold."];
  }
  if (!count("Input")) return "Press Input, above, once for each number that the network reads.";
  if (!count("Output") && count("Input") === elements.length) {
    return "Add another Input if you need one, then a Neuron or a Layer.";
  }
  if (!count("Output")) {
    const ends = elements.length - read.size;
    return ends > 1 ? "Add a Neuron to join the loose ends, or another Layer."
      : "Add an Output to finish, or more elements before it.";
  }
  if (!lesson) return whyNoLesson;
  if (names && bench.isSelectionOwn) {
    return ["Drag from ", meant(names.at(-1)),
      " to another element to wire them, or add one after it."];
  }
  if (loose) {
    return [meant(loose.name), " feeds nothing yet. Drag from it to a neuron or a summator."];
  }
  if (pen.tool === "add" && canPlacePoints()) {
    return "Click on the plot to place points. Press Run at any time, and the fit follows them.";
  }
  const last = elements[elements.find((element) => element.class === "Output").sources[0]];
  if (bench.hasTrained && loss === "cross-entropy" && ["Tanh", "Sigmoid"].includes(last.class)) {
    return ["This loss squashes the output itself. Delete ", meant(last.name),
      ", for a lower error."];
  }
  if (!bench.hasTrained) return "The network is ready. Choose its data, and press Run to train it.";
  return "Press Step through to follow the gradients back, or change the network and Run again.";
}

function showAdvice() {
  // Python's notes put an element's name in quotes.
  const pieces = (note) => note.split(/'([^' ]+)'/)
    .map((text, k) => (k % 2 === 0 ? text : elementNamed(text) ? meant(text) : `'${text}'`));
  const notes = bench.state.notes.map((note) => make("small", {}, " ", ...pieces(note)));
  const advice = make("span", {}, ...[nextMove()].flat(), ...notes);
  bench.board.light([...advice.querySelectorAll(".meant")].map((node) => node.textContent));
  // A screen reader repeats whatever is replaced.
  if (advice.textContent !== byId("advice").textContent) byId("advice").replaceChildren(advice);
}

/** The last place where the student did something, which is where they are looking. */
let attention = { x: 0, y: 0 };
addEventListener("pointerup", ({ clientX: x, clientY: y }) => (attention = { x, y }), true);
addEventListener("keydown", ({ target }) => (attention = centreOf(target)), true);

/** A refusal appears where it was caused. News appears over the graphs, and goes by itself. */
function showMessage({ error, offer, isNews }) {
  clearTimeout(newsTimer);
  if (isNews) newsTimer = setTimeout(hideMessage, NEWS_TIME);
  const { x, y } = isNews ? centreOf(byId("board")) : attention;
  const [box, margin] = [byId("message"), 24];
  (document.querySelector("dialog[open]") ?? document.body).append(box);
  box.hidden = false;
  byId("message-text").textContent = error;
  Object.assign(byId("message-offer"), {
    hidden: !offer, textContent: offer?.label ?? "", onclick: () => bench.edit(offer.edit),
  });
  box.style.left = "0";
  const [width, height] = [box.offsetWidth, box.offsetHeight];
  const isBelow = y + margin + height < innerHeight;
  const left = Math.min(x - width / 2, innerWidth - width - 8);
  const top = isBelow ? y + margin : y - margin - height;
  Object.assign(box.style, { left: `${Math.max(left, 8)}px`, top: `${Math.max(top, 8)}px` });
  if (offer) byId("message-offer").focus({ preventScroll: true });
}

function hideMessage() {
  if (byId("message").contains(document.activeElement)) bench.board.focus();
  byId("message").hidden = true;
}
