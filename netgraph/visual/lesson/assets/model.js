// The weights, the data and the training. All of the network's arithmetic is in `program`.

const OVERSHOOT_MEMORY = 10; // Steps for which a rise in the error is still worth a notice.

/** One number for each class. A single output is the second of two classes. */
const byClass = (shares) => (shares.length > 1 ? shares : [1 - shares[0], shares[0]]);
const likeliest = (shares) => shares.indexOf(Math.max(...shares));

class Model {
  constructor(data, program) {
    Object.assign(this, { data, program });
    this.unseen = data.unseen ?? { X: [], Y: [] };
    this.classifies = data.loss === "cross-entropy" && !data.timeSteps;
    this.reset();
  }

  reset() {
    Object.assign(this, { rate: this.data.rate, row: 0 });
    this.parameters = [...this.data.parameters];
    this.X = structuredClone(this.data.X);
    this.Y = structuredClone(this.data.Y);
    this.restart();
  }

  /** Draw new weights, of about the size of the first ones. */
  shuffle() {
    for (const { slot } of this.data.weights) {
      const size = Math.max(Math.abs(this.data.parameters[slot]), 1);
      this.parameters[slot] = rounded(size * (2 * Math.random() - 1), 2);
    }
    this.restart();
  }

  /** Begin a new error curve, as after any edit. */
  restart() {
    this.mean = this.meanGradient(this.parameters);
    Object.assign(this, { errors: [], unseenErrors: [], failure: "", overshotAt: null });
    this.recordErrors();
  }

  recordErrors() {
    this.errors.push(this.mean[0]);
    if (!this.unseen.X.length) return;
    this.unseenErrors.push(this.meanGradient(this.parameters, this.unseen)[0]);
  }

  probabilities(x) {
    return byClass(this.program.probabilities(this.parameters, x));
  }

  /** The share of some rows whose likeliest class is the true one. */
  accuracy({ X, Y }) {
    const isRight = (x, row) => likeliest(this.probabilities(x)) === likeliest(byClass(Y[row]));
    return X.filter(isRight).length / X.length;
  }

  /** The chosen row's inputs and targets. Until there are rows, the pass follows zeros. */
  example() {
    const { inputs, outputs } = this.data;
    return [this.X[this.row] ?? inputs.map(() => 0), this.Y[this.row] ?? outputs.map(() => 0)];
  }

  /** Every number of one pass on the chosen row. */
  walk() {
    return this.program.walk(this.parameters, ...this.example(), [this.rate]);
  }

  /** The error on the chosen row, with other values for some parameters, given by slot. */
  errorWith(changes) {
    const parameters = Object.assign([...this.parameters], changes);
    return this.program.gradient(parameters, ...this.example())[0];
  }

  /** The error, then its derivative by each weight: their means over all rows. */
  meanGradient(parameters, { X, Y } = this) {
    const totals = new Array(1 + this.data.weights.length).fill(0);
    X.forEach((x, row) => {
      this.program.gradient(parameters, x, Y[row]).forEach((value, k) => (totals[k] += value));
    });
    return totals.map((total) => total / (X.length || 1));
  }

  /** One step down the mean gradient. */
  train() {
    const [before, ...gradient] = this.mean;
    const moved = this.descend(gradient);
    // A step that fails to bring the fall that its slope promised was too long.
    const promised = this.rate * Math.hypot(...gradient) ** 2;
    const slight = 1e-3 * Math.abs(before) + 1e-12 * Math.abs(this.errors[0]);
    const hasFallen = before - this.mean[0] > 1e-6 * promised;
    if (promised > slight && !hasFallen) this.overshotAt = this.errors.length;
    return moved;
  }

  /** The step that the walk has just shown, on its row alone. Then the next row has its turn. */
  applyWalk() {
    const values = this.walk();
    const moved = this.descend(this.data.weights.map(({ gradient }) => values[gradient]));
    if (moved) this.row = (this.row + 1) % (this.X.length || 1);
    return moved;
  }

  /** Move the weights, unless that would leave a number that is not finite. */
  descend(gradient) {
    const parameters = [...this.parameters];
    this.data.weights.forEach(({ slot }, k) => {
      [parameters[slot]] = this.program.descend([parameters[slot], this.rate, gradient[k]]);
    });
    const mean = this.meanGradient(parameters);
    if (!this.X.length) return false;
    if (![mean[0], ...parameters].every(Number.isFinite)) {
      const cause = gradient.every(Number.isFinite)
        ? "the error would not be finite. Lower the rate"
        : "a gradient is not finite. Change the example or a weight";
      this.failure = `Training stopped at step ${this.errors.length}: ${cause}, or press Reset. `
        + "The last finite weights are kept.";
      return false;
    }
    Object.assign(this, { parameters, mean, failure: "" });
    this.recordErrors();
    return true;
  }

  /** The slope of the error by a weight, from two nearby errors and no dual graph. */
  finiteDifference({ slot }) {
    const value = this.parameters[slot];
    const h = Number(`1e${Math.round(Math.log10(Math.max(Math.abs(value), 1e-3))) - 5}`);
    const [high, low] = [h, -h].map((nudge) => this.errorWith({ [slot]: value + nudge }));
    // Rounding and the error's curvature both limit how closely the two slopes can agree.
    const bend = Math.abs(high + low - 2 * this.errorWith({}));
    const noise = (1e-13 * Math.abs(high) + 1e-3 * bend) / h;
    return { h, high, low, noise, slope: (high - low) / (2 * h) };
  }

  /** What is going wrong, if anything, in a sentence. */
  trouble() {
    if (!Number.isFinite(this.mean[0])) {
      const walks = this.X.map((x, row) => this.program.walk(this.parameters, x, this.Y[row], [0]));
      const row = walks.findIndex((values) => !Number.isFinite(values[this.data.error]));
      const isBad = ({ result }) => row >= 0 && !Number.isFinite(walks[row][result.at]);
      const step = this.data.steps.find(({ lines }) => lines.some(isBad));
      const where = step ? `“${step.title}” in row ${row + 1}` : "The mean error";
      return `${where} has no finite result. Change the example or a weight.`;
    }
    if (this.failure) return this.failure;
    const { errors, overshotAt } = this;
    if (errors.at(-1) > (overshotAt ? errors[0] : 10 * Math.abs(errors[0]))) {
      return "The error is growing: the steps overshoot. Lower the rate, or press Reset.";
    }
    // Near a kink even small steps rise now and then, so only a lack of progress is reported.
    const isStuck = errors.at(-1) > errors.at(-1 - OVERSHOOT_MEMORY) * (1 - 1e-6);
    const isRecent = overshotAt > errors.length - OVERSHOOT_MEMORY;
    return isStuck && isRecent ? "The steps swing to and fro. Lower the rate." : "";
  }
}
