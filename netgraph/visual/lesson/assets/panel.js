// The side panel: the boxes for the example, the rate and the weights, and the plots.

/** A number that fits its box, where a cut-off exponent would mislead. */
function short(value) {
  const text = String(rounded(value, 4));
  return text.length > 8 ? rounded(value, 2).toExponential() : text;
}

/** An input such as a date or a count, which needs its last digits. */
const isLarge = (value) => Math.abs(value) >= 1000;

class Panel {
  /** `changed` is called after any edit, and `check` with a weight whose name was clicked. */
  constructor(model, changed, check, options, signal) {
    const { data } = model;
    Object.assign(this, { model, changed, options, signal });
    Object.assign(this, { fields: [], gradients: [], places: [], drawn: [] });
    this.bind(byId("rate"), () => model.rate, (rate) => (model.rate = rate), { restarts: false });
    if (data.X.length) {
      data.inputs.forEach((name, k) => this.addExample(name, "X", k));
      data.outputs.forEach((name, k) => this.addExample(`target ${name}`, "Y", k));
    }
    byId("example").classList.toggle("long", [...data.X, ...data.Y].flat().some(isLarge));
    byId("weights").append(
      make("small"), make("small"), make("small", {}, "value"), coloured("gradient", "gradient"),
    );
    for (const weight of data.weights) this.addWeight(weight, check);

    const rows = data.X.length;
    byId("row").append(...data.X.map((_, k) => new Option(`row ${k + 1} of ${rows}`)));
    byId("plotted").append(...data.outputs.map((name) => new Option(name)));
    byId("row").hidden = rows < 2;
    byId("fit-box").hidden = rows < 2 && !options.onPlot;
    byId("plotted").hidden = data.outputs.length === 1;
    byId("plotted").addEventListener("change", changed, { signal });
    const chosen = () => this.choose(byId("row").selectedIndex);
    byId("row").addEventListener("change", chosen, { signal });
    byId("fit").addEventListener("click", (event) => {
      const { offsetX, offsetY } = event;
      if (options.onPlot?.(...this.plot.valuesAt(offsetX, offsetY), event) || !rows) return;
      const distances = this.places.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY) || 0);
      this.choose(distances.indexOf(Math.min(...distances)));
    }, { signal });
  }

  choose(row) {
    this.model.row = row;
    this.changed();
  }

  /** Tie a box to a number. What is not a number is marked, and changes nothing. */
  bind(box, read, write, { restarts = true, spell = short } = {}) {
    box.addEventListener("input", () => {
      const isValid = Number.isFinite(box.valueAsNumber) && !box.validity.rangeUnderflow;
      box.ariaInvalid = !isValid;
      if (!isValid) return;
      write(box.valueAsNumber);
      if (restarts) this.model.restart();
      this.changed();
    }, { signal: this.signal });
    const refresh = () => {
      const value = spell(read());
      if (box.valueAsNumber !== Number(value)) Object.assign(box, { value, ariaInvalid: false });
    };
    box.addEventListener("blur", refresh, { signal: this.signal });
    this.fields.push({ box, refresh });
    return box;
  }

  addExample(name, table, column) {
    const row = () => this.model[table][this.model.row];
    const box = make("input", { type: "number", step: "any" });
    const spell = (value) => (isLarge(value) ? String(rounded(value, 12)) : short(value));
    const write = (value) => {
      row()[column] = value;
      this.options.onExample?.(this.model.X, this.model.Y);
    };
    this.bind(box, () => row()[column], write, { spell });
    byId("example").append(make("label", {}, `${name} `, box));
  }

  addWeight(weight, check) {
    const { name, slot } = weight;
    const size = Math.abs(this.model.parameters[slot]);
    const reach = 10 ** Math.ceil(Math.log10(Math.max(size / 4, 1))) * 5;
    const boxes = [
      { type: "range", min: -reach, max: reach, step: reach / 500, tabIndex: -1 },
      { type: "number", step: "any" },
    ].map((properties) => this.bind(
      make("input", { ...properties, ariaLabel: name }),
      () => this.model.parameters[slot],
      (value) => (this.model.parameters[slot] = value),
    ));
    const pieces = name.split(/(?<=\.)/).flatMap((piece) => [piece, make("wbr")]);
    const button = make("button", { onclick: () => check(weight) }, ...pieces);
    this.gradients.push(coloured("gradient", ""));
    byId("weights").append(button, ...boxes, this.gradients.at(-1));
  }

  show(spell, hidesError) {
    const { errors, X, row, data } = this.model;
    for (const { box, refresh } of this.fields) if (box !== document.activeElement) refresh();
    data.weights.forEach(({ gradient }, k) => setText(this.gradients[k], spell(gradient)));
    byId("row").selectedIndex = row;
    setText(byId("notice"), this.model.trouble());
    const steps = `${errors.length - 1} step${errors.length === 2 ? "" : "s"}`;
    const error = hidesError ? "?" : figure(errors.at(-1));
    const label = X.length > 1 ? "Mean E" : "E";
    setText(byId("progress"), `${label} after ${steps}: ${error}`);

    // The model has a new `mean` after every edit and every training step.
    const output = byId("plotted").selectedIndex;
    const drawn = [this.model.mean, row, output, byId("curve").clientWidth];
    if (drawn.every((part, k) => part === this.drawn[k])) return;
    this.drawn = drawn;
    plotErrors(errors);
    if (!byId("fit-box").hidden) Object.assign(this, plotFit(this.model, output));
  }
}
