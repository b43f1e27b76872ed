// The side panel: the boxes for the example, the rate and the weights, and the plots.

/** A number that fits its box, where a cut-off exponent would mislead. */
function short(value) {
  const text = String(rounded(value, 4));
  return text.length > 8 ? rounded(value, 2).toExponential() : text;
}

/** An input such as a date or a count, which needs its last digits. */
const isLarge = (value) => Math.abs(value) >= 1000;

/** A box of text, since one of type "number" reads 0,3 as 3. */
const numberBox = (ariaLabel) =>
  make("input", { type: "text", className: "numeric", autocomplete: "off", ariaLabel });

class Panel {
  /** `changed` is called after any edit, and `check` with a weight whose name was clicked. */
  constructor(model, changed, check, options, signal) {
    const { data } = model;
    Object.assign(this, { model, changed, options, signal });
    Object.assign(this, { fields: [], gradients: [], places: [], drawn: [] });
    const write = (rate) => Object.assign(model, { rate, failure: "" });
    this.bind(byId("rate"), () => model.rate, write, { restarts: false, mustBePositive: true });
    if (data.X.length) {
      data.inputs.forEach((name, k) => this.addExample(name, "X", k));
      if (data.loss) data.outputs.forEach((name, k) => this.addExample(`target ${name}`, "Y", k));
    }
    byId("example").classList.toggle("long", [...data.X, ...data.Y].flat().some(isLarge));
    byId("weights").append(
      make("small"), make("small"), make("small", {}, "value"), coloured("gradient", "gradient"),
    );
    for (const weight of data.weights) this.addWeight(weight, check);

    byId("training").classList.toggle("no-targets", !data.loss);
    byId("weights").parentNode.hidden = !data.weights.length;
    const rows = data.X.length;
    const rowName = (number) =>
      (data.timeSteps ? `sequence ${number}` : `row ${number} of ${rows}`);
    byId("row").append(...data.X.map((_, k) => new Option(rowName(k + 1))));
    byId("plotted").append(...data.outputs.map((name) => new Option(name)));
    byId("row").hidden = rows < 2;
    byId("fit-box").hidden = rows + model.unseen.X.length < 2 && !options.onPlot;
    byId("plotted").hidden = data.outputs.length === 1 || model.classifies;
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

  /** Tie a box to a number. What is not such a number is refused, and changes nothing. */
  bind(box, read, write, { restarts = true, spell = short, mustBePositive = false } = {}) {
    const { signal } = this;
    let before; // What the box held before this edit, which "0.3x" must not leave at 0.3.
    const edited = ({ type }) => {
      const value = typedNumber(box.value);
      const isValid = Number.isFinite(value) && (value > 0 || !mustBePositive);
      if (isValid && type === "change") return;
      before ??= read();
      box.ariaInvalid = !isValid;
      const wanted = isValid ? value : before;
      if (wanted !== read()) {
        write(wanted);
        if (restarts) this.model.restart();
      }
      const isUnfinished = type === "input" && /^[-−]?[0.,]*$|e-?$/.test(box.value);
      const rule = `${box.ariaLabel} must be a number${mustBePositive ? " above zero" : ""}`;
      this.refusal = isValid || isUnfinished ? "" : `${rule}, so it stays ${spell(before)}.`;
      this.changed();
    };
    const refresh = () => {
      const value = spell(read());
      if (box.value !== value) box.value = value;
      box.ariaInvalid = false;
      before = undefined;
    };
    for (const type of ["input", "change"]) box.addEventListener(type, edited, { signal });
    box.addEventListener("blur", refresh, { signal });
    this.fields.push({ box, refresh });
    return box;
  }

  addExample(name, table, column) {
    const row = () => this.model[table][this.model.row];
    const box = numberBox(name);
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
    const range = { type: "range", min: -reach, max: reach, step: reach / 500, tabIndex: -1 };
    const slider = make("input", { ...range, ariaLabel: name });
    const boxes = [slider, numberBox(name)].map((box) => this.bind(
      box,
      () => this.model.parameters[slot],
      (value) => (this.model.parameters[slot] = value),
    ));
    const pieces = name.split(/(?<=\.)/).flatMap((piece) => [piece, make("wbr")]);
    const button = make("button", { onclick: () => check(weight) }, ...pieces);
    this.gradients.push(coloured("gradient", ""));
    byId("weights").append(button, ...boxes, this.gradients.at(-1));
  }

  /** The errors and the plots follow from the answers, so Practice veils them. */
  show(spell, isVeiled) {
    const { errors, X, row, data } = this.model;
    for (const { box, refresh } of this.fields) {
      if (box !== document.activeElement || box.type === "range") refresh();
    }
    data.weights.forEach(({ gradient }, k) => setText(this.gradients[k], spell(gradient)));
    byId("row").selectedIndex = row;
    setText(byId("notice"), this.refusal || this.model.trouble());
    this.refusal = "";
    byId("veil").hidden = !isVeiled;
    byId("results").hidden = isVeiled;
    if (!data.loss) return;

    // The model has a new `mean` after every edit and every training step.
    const output = byId("plotted").selectedIndex;
    const drawn = [this.model.mean, row, output, isVeiled, byId("curve").clientWidth];
    if (drawn.every((part, k) => part === this.drawn[k])) return;
    this.drawn = drawn;
    this.showScores(isVeiled);
    if (isVeiled) return;
    plotErrors(errors, this.model.unseenErrors);
    if (!byId("fit-box").hidden) Object.assign(this, plotFit(this.model, output));
  }

  showScores(isVeiled) {
    const { model } = this;
    const { errors, unseenErrors, unseen, X } = model;
    const scores = (training, heldOut) => [
      unseen.X.length ? "training " : "",
      coloured("gradient", training),
      ...(unseen.X.length ? [", unseen ", coloured("signal", heldOut())] : []),
    ];
    const percent = (rows) => `${figure(Math.round(1000 * model.accuracy(rows)) / 10)}%`;
    const steps = `${errors.length - 1} step${errors.length === 2 ? "" : "s"}`;
    const label = `${X.length > 1 ? "Mean " : ""}${model.data.objective} after ${steps}: `;
    const isShown = !isVeiled && X.length > 0;
    const latest = (curve) => figure(curve.at(-1));
    const error = isShown ? scores(latest(errors), () => latest(unseenErrors)) : ["?"];
    byId("progress").replaceChildren(label, unseen.X.length ? "\n" : "", ...error);
    byId("accuracy").hidden = !(isShown && model.classifies);
    if (byId("accuracy").hidden) return;
    const accuracies = scores(percent(model), () => percent(unseen));
    byId("accuracy").replaceChildren("Accuracy: ", ...accuracies);
  }
}
