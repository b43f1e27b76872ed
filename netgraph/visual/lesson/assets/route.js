// The stops that Next visits: one for each step, or for each run of steps inside a closed neuron.

/** Whether a line has arithmetic in it, and does not just pass a number on. */
const isWorked = ({ rule }) => rule?.parts.length > 1 && rule.parts.some((part) => part.length);

const MOST_LINES = 4; // A neuron with more to say takes several stops, so that they stay large.
const NEURON_WORDS = {
  forward: "The neuron's elements act in turn, from its inputs to its output.",
  backward: "The dual signal passes back through the neuron.",
  gradients: "A gradient follows from the dual that reaches it.",
  update: "Each of its weights takes a small step against its gradient.",
};

const isGradient = ({ result }) => result.kind === "gradient";
const belongTogether = (lines) =>
  lines.length <= MOST_LINES && new Set(lines.map(isGradient)).size < 2;

class Route {
  /** `units` are the nodes of the picture of neurons. A neuron here is one of several elements. */
  constructor(steps, elements, units) {
    Object.assign(this, { steps, elements, opened: new Set(), unitOf: new Map() });
    this.neurons = units.filter((unit) => unit.elements.length > 1);
    for (const unit of units) for (const number of unit.elements) this.unitOf.set(number, unit);

    // The step at which each number is found. Weights and targets are known from the start.
    this.foundAt = new Map();
    const find = (at, place) => this.foundAt.has(at) || this.foundAt.set(at, place);
    steps.forEach(({ lines }, place) => lines.forEach(({ result }) => find(result.at, place)));
    steps.forEach((step, place) => {
      if (step.phase !== "backward") return;
      for (const number of step.elements) find(elements[number].dual, place);
    });
    this.plan();
  }

  /** The neuron that holds all of a step's elements, if one does. */
  neuronOf({ elements }) {
    const unit = this.unitOf.get(elements[0]);
    const holdsAll = elements.every((number) => this.unitOf.get(number) === unit);
    return holdsAll && unit?.elements.length > 1 ? unit : undefined;
  }

  get isAllOpen() {
    return this.opened.size === this.neurons.length;
  }

  setOpen(neurons, isOpen) {
    for (const neuron of neurons) this.opened[isOpen ? "add" : "delete"](neuron);
    this.plan();
  }

  /** A stop is a step with the places of the `first` and the last step that it stands for. */
  plan() {
    const runs = [];
    this.steps.forEach((step, place) => {
      const [neuron, run] = [this.neuronOf(step), runs.at(-1)];
      const isClosed = Boolean(neuron) && !this.opened.has(neuron);
      const lines = step.lines.filter((line) => !isClosed || !this.isTerm(step, line))
        .map((line) => (isClosed ? this.rewritten(line, step, neuron) : line));
      const goesOn = isClosed && run.neuron === neuron && run.phase === step.phase;
      if (goesOn && belongTogether([...run.lines, ...lines])) {
        run.place = place;
        run.lines.push(...lines);
      } else runs.push({ ...step, lines, neuron, isClosed, first: place, place });
    });
    this.stops = runs.map((run) => (run.isClosed ? this.summary(run) : run));
  }

  stopAt(place) {
    return this.stops.find((stop) => stop.place >= place);
  }

  summary(run) {
    const { neuron, phase, first, place, lines } = run;
    const steps = this.steps.slice(first, place + 1);
    const topic = lines.some(isGradient) ? "gradients" : phase;
    const hasDelta = phase === "backward" && neuron.sum !== null;
    return {
      ...run,
      title: `${neuron.title} · ${topic}`,
      sentence: NEURON_WORDS[topic] + (hasDelta ? " δ is the dual at a neuron's sum." : ""),
      lines: lines.length ? lines : steps.at(-1).lines,
      elements: [...new Set(steps.flatMap(({ elements }) => elements))],
      arcs: steps.flatMap(({ arcs }) => arcs),
    };
  }

  /** Whether a line is better written into the rule that uses it, as w × input is in a sum. */
  isTerm(step, line) {
    const neuron = this.neuronOf(step);
    if (!neuron || !line.rule || !["signal", "dual"].includes(line.result.kind)) return false;
    if (this.opened.has(neuron) || isBranchPoint(step)) return false;
    const [number] = step.elements;
    return neuron.terms.includes(number) || (step.phase === "backward" && number === neuron.sum);
  }

  /** A line in the words of the whole neuron, with its terms written out. */
  rewritten({ result, rule }, step, neuron) {
    const within = (quantity, user) => {
      const { at } = quantity;
      const owner = this.neuronOf(user);
      const sum = this.elements[owner.sum];
      if (at === sum?.dual) return { ...quantity, symbol: owner === neuron ? "δ" : owner.delta };
      if (at === sum?.signal && owner.sum !== owner.exit) return { ...quantity, symbol: "sum" };
      const input = owner.inputs[user.elements[0]];
      if (input && at === this.elements[input.source].signal) {
        return { ...quantity, symbol: input.symbol };
      }
      const inner = owner.elements.find((k) => k !== owner.exit && this.elements[k].signal === at);
      return inner === undefined ? quantity : { ...quantity, symbol: this.elements[inner].title };
    };
    const expanded = (form, user) => form && {
      ...form,
      usual: expanded(form.usual, user),
      given: form.given.map((quantity) => {
        const source = this.steps[this.foundAt.get(quantity.at)];
        const line = source?.lines.find((other) => other.result.at === quantity.at);
        const named = within(quantity, user);
        const isDelta = quantity.at === this.elements[this.neuronOf(user).sum]?.dual;
        const isTerm = line && !isDelta && this.isTerm(source, line);
        return isTerm ? { ...named, rule: expanded(line.rule, source) } : named;
      }),
    };
    return { result: within(result, step), rule: expanded(rule, step) };
  }
}

/** A branch point's arcs enter other elements, where every other step's enter its own. */
function isBranchPoint({ elements, arcs }) {
  return elements.length === 1 && arcs.some(([head]) => head !== elements[0]);
}
