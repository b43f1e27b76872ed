// One diagram, of elements or of neurons: its live numbers, and what is lit.

const LINE = 12; // The height of a line of numbers, in a diagram's units.
const SHORT_ARC = 60;
const ARC_WIDTHS = [0.5, 4];
const ARC_COLOURS = { positive: "#0b5c9c", negative: "#f0a030" };

function svgNode(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function boxOf(node) {
  const { x, y, width, height } = node.getBBox();
  return { x, y, width, height };
}

const haloAround = ({ x, y, width, height }) => svgNode("rect", {
  class: "halo", x: x - 6, y: y - 4, width: width + 12, height: height + 8, rx: 9,
});

/** Where a term is written: on its arc, shortly before that meets the first of the junctions. */
function termPlace(path, junctions) {
  const meets = ({ x, y }) =>
    junctions.some((box) => Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 7);
  const length = path.getTotalLength();
  let along = 0;
  while (along < length && !meets(path.getPointAtLength(along))) along += 10;
  const { x, y } = path.getPointAtLength(Math.max(along - LINE, 0));
  // Beside a short arc there is no room, so its term goes below the junction.
  return along < SHORT_ARC ? { x: x - 6, y: y + 2 * LINE } : { x: x - 4, y: y - 3 };
}

class Picture {
  /** Each unit is a node, which stands for `elements` and shows the signal of the one at `exit`. */
  constructor(view, frame, kit, elements, onClick) {
    const { [view]: source, units, weighted = [], numberSize } = kit;
    Object.assign(this, { view, elements, weighted, numberSize });
    frame.innerHTML = source; // The library's own SVG, whose labels it has escaped.
    this.svg = frame.firstElementChild;
    this.svg.style.setProperty("--number", `${numberSize}px`);
    this.size = this.svg.viewBox.baseVal;
    this.size.width += LINE; // For the target under an output.
    this.parts = new Map([...this.svg.querySelectorAll("g[id]")].map((part) => [part.id, part]));

    // Everything is measured before anything is added, or each measure would cost a new layout.
    const texts = [...this.svg.querySelectorAll("text")].map(boxOf);
    const nodes = units.map(({ id }) => this.part(id));
    const boxes = nodes.map((node) => boxOf(node.querySelector("path, polygon, ellipse")));
    this.root = this.svg.firstElementChild;
    this.origin = this.root.transform.baseVal.consolidate().matrix;
    this.arcs = [...this.svg.querySelectorAll(".edge path")];

    this.halos = svgNode("g", {});
    this.terms = this.root.appendChild(svgNode("g", {}));
    this.svg.querySelector(".edge, .node").before(this.halos); // Over the groups' boxes only.
    this.marks = units.map((unit, k) => {
      nodes[k].classList.add("element");
      nodes[k].addEventListener("click", () => onClick(unit, view));
      return { unit, node: nodes[k], box: boxes[k], ...this.labels(boxes[k], texts) };
    });
  }

  part(id) {
    return this.parts.get(`${this.view}-${id}`);
  }

  /** Make a place for numbers above a node and below it, clear of the diagram's own text. */
  labels({ x, y, width, height }, texts) {
    const [middle, size] = [x + width / 2, this.numberSize];
    const column = texts.filter((box) => box.x < middle && middle < box.x + box.width);
    const isTaken = (level) => column.some((box) => box.y < level && level < box.y + box.height);
    const label = (level, direction, kind) => {
      for (let moves = 0; moves < 4 && isTaken(level); moves++) level += direction * (LINE + 1);
      const text = svgNode("text", { class: `number ${kind}`, x: middle, y: level + size / 3 });
      return this.root.appendChild(text);
    };
    const kinds = this.view === "forward" ? ["signal", "weight"] : ["dual", "gradient"];
    // Over a branch point's small dot, the number must clear the arcs that fan out from it.
    const reach = (height < LINE ? 19 : height / 2) + size / 2 + 2;
    const above = label(y + height / 2 - reach, -1, kinds[0]);
    return { above, below: label(y + height / 2 + reach, 1, kinds[1]) };
  }

  /** `spell(at)` is the text of a number, which is empty until the lesson has come to it. */
  show(step, spell, parameters) {
    const isForward = this.view === "forward";
    const fresh = new Set(step.lines.map(({ result }) => result.at));
    for (const node of this.svg.querySelectorAll(".flowing, .junction")) {
      node.classList.remove("flowing", "junction", "active");
    }
    const arcs = step.arcs.map(([head, place]) => this.part(`a${head}-${place}`));
    const adds = !isForward && !step.isClosed && isBranchPoint(step);
    const junctions = adds ? this.junctionsOn(arcs) : [];
    this.lit = junctions.map(boxOf);
    this.showTerms(junctions.length ? arcs : [], step, spell);
    for (const node of junctions) node.classList.add("junction", "active");

    for (const { unit, node, box, above, below } of this.marks) {
      const element = this.elements[unit.exit];
      const isInStep = unit.elements.some((number) => step.elements.includes(number));
      const isActive = isInStep && !junctions.length;
      const write = (label, places, before = "") => {
        setText(label, before + places.map(spell).filter(Boolean).join(", "));
        label.classList.toggle("fresh", places.some((at) => fresh.has(at)));
      };
      write(above, [isForward ? element.signal : element.dual]);
      if (unit.elements.length > 1) write(below, []);
      else if (!isForward) write(below, element.gradients);
      else if ("target" in element) write(below, [element.target], "target ");
      else if (isActive && step.phase === "update") write(below, [...fresh], "→ ");
      else write(below, element.weights);
      if (isActive) this.lit.push(box);
      node.classList.toggle("active", isActive);
      node.classList.toggle("waiting", step.phase !== "start" && !isInStep && !above.textContent);
    }
    this.halos.replaceChildren(...this.lit.map(haloAround));
    this.showWeights(parameters);
    if (isForward === (step.phase === "forward")) {
      for (const arc of arcs) arc?.classList.add("flowing");
    }
  }

  /** The small summators at which some arcs meet. They are the circles that are no element. */
  junctionsOn(arcs) {
    const paths = arcs.filter(Boolean).map((arc) => arc.querySelector("path"));
    const isOnArc = ({ cx, cy }) => paths.some((path) =>
      path.isPointInStroke(new DOMPoint(cx.baseVal.value, cy.baseVal.value)));
    const circles = [...this.svg.querySelectorAll(".node:not(.element) ellipse")];
    return circles.filter(isOnArc).map((circle) => circle.closest(".node"));
  }

  /** Write each term of a branch point's sum on its arc. */
  showTerms(arcs, { lines }, spell) {
    this.terms.replaceChildren(...arcs.map((arc, k) => {
      const { at } = lines[0].rule.given.at(k - arcs.length); // A direct term has no arc.
      const place = termPlace(arc.querySelector("path"), this.lit);
      const text = svgNode("text", { class: "number dual term", ...place });
      text.textContent = spell(at);
      return text;
    }));
  }

  termBoxes() {
    return [...this.terms.children].map(boxOf);
  }

  /** Between neurons, an arc's width and colour show its weight. */
  showWeights(parameters) {
    const largest = Math.max(...this.weighted.map(({ slot }) => Math.abs(parameters[slot]))) || 1;
    const [thinnest, widest] = ARC_WIDTHS;
    for (const { id, slot } of this.weighted) {
      const [path, weight] = [this.part(id).querySelector("path"), parameters[slot]];
      const width = thinnest + ((widest - thinnest) * Math.abs(weight)) / largest;
      path.setAttribute("stroke-width", width.toFixed(1));
      path.setAttribute("stroke", ARC_COLOURS[weight < 0 ? "negative" : "positive"]);
    }
  }
}
