// The two graphs that are edited: their size, what is selected in them, and how they glide.

const GLIDE = { duration: 280, easing: "ease-out" };
// Sizes of a diagram's unit, in rem. Below the least, the graphs zoom in on what is selected; a
// finger needs that sooner than a mouse does.
const LARGEST_UNIT = 0.11;
const ZOOMED_UNIT = 0.068;
const LEAST_UNIT = matchMedia("(pointer: coarse)").matches ? 0.05 : 0.032;
const MARGIN = 8; // Round a graph, in its units: room for the glow of what is selected.
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function centreOf(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

function addShape(parent, tag, attributes) {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  parent.prepend(shape);
  return shape;
}

/** What a node of the page stands for: `{names}` for an element, `{wire}`, or nothing. */
function partAt(node) {
  const { name, consumer, place } = node?.closest("#board .part")?.dataset ?? {};
  if (name !== undefined) return { names: [name] };
  return consumer === undefined ? {} : { wire: { consumer, place: Number(place) } };
}

class Sheet {
  constructor(view) {
    Object.assign(this, { view, frame: byId(`${view}-sheet`), nodes: new Map() });
  }

  draw(source, elements) {
    this.frame.innerHTML = source; // The server's own SVG, whose labels it has escaped.
    this.svg = this.frame.querySelector("svg");
    this.nodes = new Map();
    if (!this.svg) return;
    const find = (id) => this.svg.getElementById(`${this.view}-${id}`);
    const nodes = elements.map((_, number) => find(`e${number}`));
    const boxes = nodes.map((node) => node.querySelector("path, polygon, ellipse").getBBox());
    elements.forEach((element, number) => {
      this.prepareElement(nodes[number], boxes[number], element, elements);
      element.sources.forEach((_, place) => {
        const arc = find(`a${number}-${place}`);
        if (arc) this.prepareWire(arc, element.name, place);
      });
    });
    // The lesson's pictures have the same ids.
    for (const node of this.svg.querySelectorAll("[id]")) node.removeAttribute("id");
  }

  prepareElement(node, { x, y, width, height }, element, elements) {
    const [wide, high] = [Math.max(width + 14, 40), Math.max(height + 14, 40)];
    const corner = { x: x + (width - wide) / 2, y: y + (height - high) / 2 };
    addShape(node, "rect", { class: "reach", ...corner, width: wide, height: high, rx: 10 });
    const sources = element.sources.map((number) => elements[number].name).join(", ");
    node.classList.add("part");
    node.dataset.name = element.name;
    node.role = "button";
    node.ariaLabel = `${element.class} ${element.name}${sources && `, from ${sources}`}`;
    this.nodes.set(element.name, node);
  }

  prepareWire(arc, consumer, place) {
    const d = [...arc.querySelectorAll("path")].map((path) => path.getAttribute("d")).join(" ");
    addShape(arc, "path", { class: "reach", d });
    arc.classList.add("part");
    Object.assign(arc.dataset, { consumer, place });
  }

  /** The boxes of what is drawn, in the picture's units. */
  boxes() {
    const root = this.svg.firstElementChild;
    const { e, f } = root.transform.baseVal.consolidate().matrix;
    const boxes = [...root.querySelectorAll(":scope > g")].map((part) => part.getBBox());
    return boxes.map(({ x, y, width, height }) => ({ x: x + e, y: y + f, width, height }));
  }

  scaleToFit() {
    const { width, height } = this.svg.viewBox.baseVal;
    return Math.min((this.frame.offsetWidth - 4) / width, (this.frame.offsetHeight - 4) / height);
  }

  resize(scale) {
    const { width, height } = this.svg.viewBox.baseVal;
    Object.assign(this.svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    this.scale = scale;
  }

  places() {
    return new Map([...this.nodes].map(([name, node]) => [name, centreOf(node)]));
  }

  /** Move each element from where it was. Wires and new elements appear as the others arrive. */
  glideFrom(before) {
    let hasMoved = false;
    for (const [name, now] of this.places()) {
      const [node, then] = [this.nodes.get(name), before.get(name)];
      if (!then) node.animate({ opacity: [0, 1] }, GLIDE);
      else if (Math.hypot(then.x - now.x, then.y - now.y) > 1) {
        const [x, y] = [(then.x - now.x) / this.scale, (then.y - now.y) / this.scale];
        node.animate({ transform: [`translate(${x}px, ${y}px)`, "none"] }, GLIDE);
        hasMoved = true;
      }
    }
    for (const rest of hasMoved ? this.svg.querySelectorAll("g.graph > g:not([role])") : []) {
      rest.animate({ opacity: [0, 0, 1] }, GLIDE.duration);
    }
  }

  /** Scroll to an element that is out of sight. */
  reveal(name) {
    if (!this.nodes.has(name)) return;
    const [{ x, y }, box] = [centreOf(this.nodes.get(name)), this.frame.getBoundingClientRect()];
    if (x > box.left + 20 && x < box.right - 20 && y > box.top + 20 && y < box.bottom - 20) return;
    const middle = centreOf(this.frame);
    this.frame.scrollBy(x - middle.x, y - middle.y);
  }
}

class Board {
  constructor() {
    this.sheets = [this.forward, this.dual] = [new Sheet("forward"), new Sheet("dual")];
    Object.assign(this, { chosenZoom: null, hasSelection: false });
    byId("board-zoom").onclick = () => {
      this.chosenZoom = !this.isZoomed;
      this.arrange();
      this.mark(bench.selection);
    };
    this.forward.frame.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.arrange()).observe(byId("board"));
  }

  draw({ graphs, elements }) {
    const before = this.sheets.map((sheet) => sheet.places());
    const hadFocus = this.forward.frame.contains(document.activeElement);
    const scrolls = this.sheets.map(({ frame }) => [frame.scrollLeft, frame.scrollTop]);
    for (const sheet of this.sheets) {
      sheet.draw(elements.length ? graphs[sheet.view] : "", elements);
    }
    byId("board").classList.toggle("empty", !this.forward.svg);
    if (this.forward.svg) this.trim();
    this.arrange();
    this.sheets.forEach(({ frame }, k) => frame.scrollTo(...scrolls[k]));
    this.mark(bench.selection);
    if (hadFocus) this.focus();
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.sheets.forEach((sheet, k) => sheet.svg && sheet.glideFrom(before[k]));
  }

  /** Cut off the margins that a lesson needs for its numbers, alike in both graphs. */
  trim() {
    const boxes = this.sheets.flatMap((sheet) => sheet.boxes());
    const [[left, right], [top, bottom]] = [["x", "width"], ["y", "height"]]
      .map((axis) => spanOf(boxes, ...axis)).map(([low, high]) => [low - MARGIN, high + MARGIN]);
    const box = [left, top, right - left, bottom - top].join(" ");
    for (const { svg } of this.sheets) svg.setAttribute("viewBox", box);
  }

  /** Stack the graphs or put them side by side, whichever shows them larger, at one scale. */
  arrange() {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const sheets = this.sheets.filter(({ svg }) => svg);
    const unitWhen = (layout) => {
      byId("board").dataset.layout = layout;
      return Math.min(LARGEST_UNIT, ...sheets.map((sheet) => sheet.scaleToFit() / rem));
    };
    const isBeside = byId("board").offsetWidth > 36 * rem
      && unitWhen("beside") > unitWhen("stacked");
    const whole = unitWhen(isBeside ? "beside" : "stacked");
    const canZoom = whole < 0.9 * ZOOMED_UNIT;
    this.isZoomed = canZoom && (this.chosenZoom ?? (this.hasSelection && whole < LEAST_UNIT));
    byId("board-zoom").hidden = !canZoom;
    byId("board-zoom").textContent = this.isZoomed ? "Show all" : "Zoom in";
    for (const sheet of sheets) sheet.resize((this.isZoomed ? ZOOMED_UNIT : whole) * rem);
  }

  /** Outline the elements that the advice names. */
  light(names) {
    for (const [name, node] of this.forward.nodes) {
      node.classList.toggle("meant", names.includes(name));
    }
  }

  mark({ names = [], wire }) {
    if (this.hasSelection !== Boolean(names.length || wire)) {
      this.hasSelection = !this.hasSelection;
      this.arrange();
    }
    for (const node of byId("board").querySelectorAll(".part")) {
      const { name, consumer, place } = node.dataset;
      const isWire = wire && consumer === wire.consumer && Number(place) === wire.place;
      node.classList.toggle("chosen", Boolean(isWire) || names.includes(name));
      if (node.role) node.ariaPressed = names.includes(name);
    }
    for (const sheet of this.sheets) sheet.reveal(names.at(-1) ?? wire?.consumer);
    const { nodes } = this.forward;
    this.makeTabStop(nodes.get(names.at(-1) ?? wire?.consumer) ?? [...nodes.values()][0]);
  }

  /** The whole graph is one stop of the Tab key, and the arrow keys move within it. */
  makeTabStop(stop) {
    for (const node of this.forward.nodes.values()) node.tabIndex = node === stop ? 0 : -1;
    this.tabStop = stop;
  }

  focus() {
    (this.tabStop ?? this.forward.frame).focus({ preventScroll: true });
  }

  press(event) {
    const part = partAt(event.target);
    if (!part.names || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") bench.pick(part, event.shiftKey);
    else if (event.key in DIRECTIONS) this.step(event.target, DIRECTIONS[event.key]);
    else return;
    event.preventDefault();
  }

  step(from, [right, down]) {
    const start = centreOf(from);
    let [nearest, least] = [from.dataset.name, Infinity];
    for (const [name, { x, y }] of this.forward.places()) {
      const ahead = (x - start.x) * right + (y - start.y) * down;
      const aside = Math.abs((x - start.x) * down + (y - start.y) * right);
      if (ahead > 4 && ahead + 2 * aside < least) [nearest, least] = [name, ahead + 2 * aside];
    }
    this.makeTabStop(this.forward.nodes.get(nearest));
    this.forward.reveal(nearest);
    this.focus();
  }
}
