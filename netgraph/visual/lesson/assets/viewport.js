// The two frames: which pictures they hold, how large, and which part of them is in sight.

const VIEWS = ["forward", "dual"];
const ZOOM_STEP = 1.3;
const LARGEST_NUMBER = 1.8; // In rem, unless the student zooms in.
const NUMBER_ROOM = 34; // Around what is followed, in a diagram's units.

const spanOf = (boxes, start, length) => [
  Math.min(...boxes.map((box) => box[start])),
  Math.max(...boxes.map((box) => box[start] + box[length])),
];

/** Along one axis, the middle of the first set of boxes that fits in the room, or of the last. */
function middleOf(sets, start, length, room) {
  const spans = sets.map((boxes) => spanOf(boxes, start, length));
  const [low, high] = spans.find(([a, b]) => b - a + NUMBER_ROOM <= room) ?? spans.at(-1);
  return (low + high) / 2;
}

class Viewport {
  /** `zoom` is the height of a number in pixels, "whole", or null to let the page choose. */
  constructor(graphs, elements, onClick, on) {
    Object.assign(this, { graphs, elements, onClick, made: {}, zoom: null, isOpening: true });
    this.frames = VIEWS.map((view) => byId(view).querySelector(".frame"));
    byId("graphs").classList.toggle("small", !graphs.neurons);
    this.overview = new Overview(this, on);
    for (const frame of this.frames) {
      on(frame, "scroll", () => this.overview.draw());
      on(frame, "pointermove", ({ target, buttons, pointerType, movementX, movementY }) => {
        if (buttons !== 1 || pointerType !== "mouse") return; // A finger scrolls by itself.
        if (target === frame || target.closest(".element")) return; // A scrollbar, or a click.
        this.scrollTo(frame.scrollLeft - movementX, frame.scrollTop - movementY);
      });
      on(frame, "wheel", (event) => {
        if (!event.ctrlKey) return;
        event.preventDefault();
        this.zoomBy(ZOOM_STEP ** (-event.deltaY / 100));
      });
    }
  }

  /** Show "elements" or "neurons". Each pair of pictures is made when it is first needed. */
  use(detail) {
    if (detail === this.detail) return;
    const single = (_, number) => ({ id: `e${number}`, elements: [number], exit: number });
    const kit = detail === "neurons"
      ? { ...this.graphs.neurons, numberSize: 14 }
      : { ...this.graphs, units: this.elements.map(single), numberSize: 12 };
    this.made[detail] ??= VIEWS.map((view, k) =>
      new Picture(view, this.frames[k], kit, this.elements, this.onClick));
    Object.assign(this, { detail, pictures: this.made[detail] });
    this.pictures.forEach(({ svg }, k) => this.frames[k].replaceChildren(svg));
    byId("graphs").dataset.detail = detail;
    this.arrange();
  }

  /** Put the graphs one above the other or side by side, whichever shows more of them. */
  arrange() {
    const [graphs, { size, numberSize, marks }] = [byId("graphs"), this.pictures[0]];
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const [leastWhole, least] = ["--least-whole", "--least-number"]
      .map((name) => getComputedStyle(graphs).getPropertyValue(name) * rem);
    const fitWhen = (beside, part) => {
      graphs.classList.toggle("beside", beside);
      const [width, height] = ["offsetWidth", "offsetHeight"]
        .map((side) => Math.max(Math.min(...this.frames.map((frame) => frame[side])) - 2, 1));
      return numberSize * Math.min(width / part.width, height / part.height);
    };
    // The nodes decide, since it is no loss to cut off the boxes around them.
    const [width, height] = [["x", "width"], ["y", "height"]]
      .map((axis) => spanOf(marks.map(({ box }) => box), ...axis))
      .map(([low, high]) => high - low + NUMBER_ROOM);
    const beside = graphs.offsetWidth > 36 * rem
      && fitWhen(true, { width, height }) > fitWhen(false, { width, height });
    this.whole = Math.min(fitWhen(beside, size), LARGEST_NUMBER * rem);
    // Before the first step there is nothing to follow, and the network is best seen whole.
    const isLegible = this.isOpening || this.whole >= leastWhole;
    const zoom = this.zoom ?? (isLegible ? "whole" : least);
    this.height = zoom === "whole" ? this.whole : Math.max(this.whole, zoom);
    this.scale = this.height / numberSize;
    for (const { svg } of this.pictures) {
      svg.style.width = `${size.width * this.scale}px`;
      svg.style.height = `${size.height * this.scale}px`;
    }
    const isWhole = this.height <= this.whole;
    byId("zoom-out").disabled = byId("overview").hidden = isWhole;
    byId("zoom").disabled = isWhole && isLegible;
    byId("zoom").textContent = isWhole && !isLegible ? "Follow" : "Show all";
    this.isFresh = true;
  }

  setZoom(zoom) {
    this.zoom = zoom;
    this.arrange();
    this.follow(this.followed);
  }

  zoomBy(factor) {
    const height = Math.min(this.height * factor, 80);
    this.setZoom(height <= this.whole ? "whole" : height);
  }

  toggleWhole() {
    this.setZoom(this.height > this.whole ? "whole" : null);
  }

  show(step, spell, parameters) {
    if (this.isOpening !== (step.phase === "start")) {
      this.isOpening = step.phase === "start";
      this.arrange();
    }
    for (const picture of this.pictures) picture.show(step, spell, parameters);
    this.leader = Number(step.phase === "backward" || step.phase === "check");
    byId("graphs").dataset.leader = VIEWS[this.leader];
    this.overview.draw();
  }

  /** On a short screen, where only one graph shows, bring the other to the front. */
  swap() {
    this.leader = 1 - this.leader;
    byId("graphs").dataset.leader = VIEWS[this.leader];
  }

  /** Bring a step to the middle, with as much of what it belongs to as fits. */
  follow(step) {
    this.followed = step;
    const [picture, frame] = [this.pictures[this.leader], this.frames[this.leader]];
    const boxesOf = (numbers) => picture.marks
      .filter(({ unit }) => unit.elements.some((k) => numbers.includes(k))).map(({ box }) => box);
    const lit = picture.lit.length ? picture.lit : [picture.marks[0].box];
    const own = [...lit, ...boxesOf(step.elements)];
    const near = isBranchPoint(step) ? picture.termBoxes() : boxesOf(step.neuron?.elements ?? []);
    const around = [...own, ...near];
    const sets = [picture.marks.map(({ box }) => box), around, own, own.slice(-1)];
    const x = middleOf(sets, "x", "width", frame.clientWidth / this.scale - NUMBER_ROOM);
    const y = middleOf(sets, "y", "height", frame.clientHeight / this.scale) - LINE / 2;
    this.centreOn(x + picture.origin.e, y + picture.origin.f, this.isFresh ? "instant" : "auto");
    this.isFresh = false;
  }

  /** The point is in a diagram's units, from its top left corner. */
  centreOn(x, y, behavior) {
    const { clientWidth, clientHeight } = this.frames[this.leader];
    this.scrollTo(x * this.scale - clientWidth / 2, y * this.scale - clientHeight / 2, behavior);
  }

  scrollTo(left, top, behavior = "instant") {
    for (const frame of this.frames) frame.scrollTo({ left, top, behavior });
  }
}
