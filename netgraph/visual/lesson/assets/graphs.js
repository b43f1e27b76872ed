// The two diagrams: their live numbers, what is lit, and their size on the screen.

const LINE = 12; // The height of a line of numbers, in a diagram's units.
const READABLE = 0.062; // The least size of one such unit, in rem.

function svgNode(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

class GraphView {
  constructor(view, picture, elements, onClick) {
    Object.assign(this, { view, elements });
    this.frame = byId(view).querySelector(".frame");
    this.frame.innerHTML = picture;
    this.svg = this.frame.querySelector("svg");
    this.size = this.svg.viewBox.baseVal;
    this.size.width += LINE; // For the target under an output.
    const texts = [...this.svg.querySelectorAll("text")].map((text) => text.getBBox());
    this.marks = elements.map((_, number) => this.mark(number, texts, onClick));
  }

  /** Give an element a halo, and a place for numbers above and below it. */
  mark(number, texts, onClick) {
    const node = byId(`${this.view}-e${number}`);
    const { x, y, width, height } = node.querySelector("path, polygon, ellipse").getBBox();
    const halo = svgNode("rect", {
      class: "halo", x: x - 6, y: y - 4, width: width + 12, height: height + 8, rx: 9,
    });
    this.svg.querySelector(".edge").before(halo); // Under the arcs, and over the groups' boxes.
    node.classList.add("element");
    node.addEventListener("click", () => onClick(number, this.view));

    const middle = x + width / 2;
    const isTaken = (level) => texts.some((box) =>
      box.x < middle && middle < box.x + box.width && box.y < level && level < box.y + box.height);
    const label = (level, direction, kind) => {
      for (let moves = 0; moves < 4 && isTaken(level); moves++) level += direction * (LINE + 1);
      const text = svgNode("text", { class: `number ${kind}`, x: middle, y: level + 4 });
      return node.parentNode.appendChild(text);
    };
    const kinds = this.view === "forward" ? ["signal", "weight"] : ["dual", "gradient"];
    // Over a branch point's small dot, the number must clear the arcs that fan out from it.
    const reach = (height < LINE ? 19 : height / 2) + LINE / 2 + 3;
    const above = label(y + height / 2 - reach, -1, kinds[0]);
    return { node, halo, above, below: label(y + height / 2 + reach, 1, kinds[1]) };
  }

  /** `spell(at)` is the text of a number, which is empty until the lesson has come to it. */
  show(step, spell) {
    const isForward = this.view === "forward";
    const fresh = new Set(step.lines.map(({ result }) => result.at));
    this.marks.forEach(({ node, halo, above, below }, number) => {
      const element = this.elements[number];
      const isActive = step.elements.includes(number);
      const write = (label, places, before = "") => {
        setText(label, before + places.map(spell).filter(Boolean).join(", "));
        label.classList.toggle("fresh", places.some((at) => fresh.has(at)));
      };
      write(above, [isForward ? element.signal : element.dual]);
      if (!isForward) write(below, element.gradients);
      else if ("target" in element) write(below, [element.target], "target ");
      else if (isActive && step.phase === "update") write(below, [...fresh], "→ ");
      else write(below, element.weights);
      halo.style.display = isActive ? "" : "none";
      node.classList.toggle("active", isActive);
      node.classList.toggle("waiting", step.phase !== "start" && !isActive && !above.textContent);
    });
    for (const arc of this.svg.querySelectorAll(".flowing")) arc.classList.remove("flowing");
    if (isForward === (step.phase === "forward")) {
      for (const [head, place] of step.arcs) {
        byId(`${this.view}-a${head}-${place}`).classList.add("flowing");
      }
    }
  }

  /** Scroll an element to the middle, if the diagram is larger than its frame. */
  follow(number) {
    const box = this.marks[number].node.getBoundingClientRect();
    const frame = this.frame.getBoundingClientRect();
    this.frame.scrollTo(
      this.frame.scrollLeft + box.x + box.width / 2 - frame.x - frame.width / 2,
      this.frame.scrollTop + box.y + box.height / 2 - frame.y - frame.height / 2,
    );
  }
}

/**
 * Put the graphs one above the other or side by side, whichever shows them larger.
 * Graphs that could not be read whole are zoomed in, unless the student has chosen.
 */
function arrangeGraphs(views, chosenZoom) {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const scaleWhen = (beside) => {
    byId("graphs").classList.toggle("beside", beside);
    return Math.min(...views.flatMap(({ frame, size }) =>
      [(frame.offsetWidth - 2) / size.width, (frame.offsetHeight - 2) / size.height]));
  };
  const beside = byId("graphs").offsetWidth > 36 * rem && scaleWhen(true) > scaleWhen(false);
  const whole = Math.min(scaleWhen(beside), 2.2 * READABLE * rem);
  const canZoom = whole < 0.9 * READABLE * rem;
  const isZoomed = canZoom && (chosenZoom ?? whole < 0.68 * READABLE * rem);
  const scale = isZoomed ? READABLE * rem : whole;
  Object.assign(byId("zoom"), { hidden: !canZoom, textContent: isZoomed ? "Show all" : "Zoom in" });
  for (const { svg, size } of views) {
    svg.style.width = `${size.width * scale}px`;
    svg.style.height = `${size.height * scale}px`;
  }
  return isZoomed;
}
