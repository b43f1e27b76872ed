// The card under the graphs: a step's rules, the practice questions, and the gradient check.

const stage = (...content) => make("span", { className: "stage" }, "= ", ...content);

function resultNode(kind, value, digits) {
  const node = make("b", { className: `result ${kind}` }, figure(value, digits));
  node.dataset.value = value;
  return node;
}

/** Each row is a name, and then the stages that it equals. */
function fillCard({ phase, title, sentence }, rows) {
  byId("card").dataset.phase = phase;
  byId("step-title").textContent = title;
  byId("sentence").textContent = sentence;
  byId("slice").hidden = phase !== "check";
  const lines = byId("lines");
  lines.replaceChildren(...rows.flatMap(([name, ...stages]) =>
    [make("div", { className: "name" }, name), make("div", {}, ...stages)]));
  const words = byId("words");
  for (const size of [1.4, 1.25, 1.1, 1, 0.9, 0.8]) {
    words.style.setProperty("--size", `${size}rem`);
    if (words.scrollHeight <= words.clientHeight) break;
  }
}

/** Whether a line has arithmetic in it, and does not just pass a number on. */
const isWorked = ({ rule }) => rule?.parts.length > 1 && rule.parts.some((part) => part.length);

/** The questions of one step, and the score so far. */
class Practice {
  constructor(onChange) {
    Object.assign(this, { onChange, asked: 0, right: 0, open: [], verdicts: new Map() });
  }

  /** Hide the results of a step's lines, to be asked for one by one. */
  begin(lines) {
    this.open = lines.filter(isWorked).map(({ result }) => result.at);
    this.verdicts.clear();
    Object.assign(this, { hinted: false, wrong: "" });
  }

  answer(text, value) {
    const answer = typedNumber(text);
    const isNear = (guess) => Math.abs(guess - value) <= 0.01 * Math.abs(value) + 1e-15;
    if (isNear(answer)) return this.close(true);
    if (Number.isNaN(answer)) this.advice = "Type a number.";
    else this.advice = isNear(-answer) ? "Check the sign." : "Not yet. Try again.";
    Object.assign(this, { hinted: true, wrong: text || " " });
    return this.onChange();
  }

  /** Show the number that was being asked for. */
  close(isRight) {
    this.asked += 1;
    this.right += isRight;
    const score = `${this.right} of ${this.asked} so far`;
    this.verdicts.set(this.open.shift(), isRight ? `✓ Right: ${score}` : "");
    Object.assign(this, { hinted: false, wrong: "" });
    this.onChange();
  }

  question(name, value) {
    const box = make("input", { type: "text", id: "answer", autocomplete: "off", placeholder: "?" });
    Object.assign(box, { value: this.wrong.trim(), ariaLabel: name, ariaInvalid: !!this.wrong });
    const check = () => this.answer(box.value, value);
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // Or the same stroke would press Next, which gets the focus.
      check();
    });
    const hint = () => {
      this.hinted = true;
      this.onChange();
    };
    return stage(
      box,
      make("button", { id: "check", onclick: check }, "Check"),
      make("button", { id: "hint", onclick: hint, hidden: this.hinted }, "Hint"),
      make("span", { className: "verdict" }, this.wrong ? this.advice : ""),
    );
  }
}

function showStep(step, { program }, values, practice) {
  fillCard(step, step.lines.map((line) => {
    const [rule, result] = [plainest(line.rule, values, program), line.result];
    const [value, turn] = [values[result.at], practice.open.indexOf(result.at)];
    const row = [coloured(result.kind, result.symbol)];
    if (rule?.parts.length > 1) row.push(stage(ruleNode(rule, ({ symbol }) => symbol)));
    const digits = isWorked(line) ? digitsFor(rule, values, value, program) : 4;
    if (isWorked(line) && (turn < 0 || (turn === 0 && practice.hinted))) {
      row.push(stage(ruleNode(rule, ({ at }) => figure(values[at], digits))));
    }
    if (turn >= 0) return [...row, turn ? stage("?") : practice.question(result.symbol, value)];
    const verdict = coloured("verdict right", practice.verdicts.get(result.at) ?? "");
    return [...row, stage(resultNode(result.kind, value, Math.min(digits, 6)), verdict)];
  }));
}

/** The last step: what the update would do to the error. */
function showOutcome(step, model, values) {
  const { data } = model;
  const moved = Object.fromEntries(data.weights.map(({ slot, updated }) => [slot, values[updated]]));
  const [before, after] = [values[data.error], model.errorWith(moved)];
  let verdict = after < before ? "The new weights lower the error" : "The error stays as it is";
  if (!(after <= before)) verdict = "The step overshoots, so a smaller rate would do better";
  if (!Number.isFinite(before)) verdict = "The error is not finite, so there is no way down";
  const next = model.X.length > 1 ? "go on to the next row" : "go round again";
  const digits = figure(before) === figure(after) ? 8 : 4;
  fillCard({ ...step, sentence: `${verdict}. Press Apply to take them and ${next}.` }, [
    ["E now", stage(resultNode("plain", before, digits))],
    ["E with the new weights", stage(resultNode("plain", after, digits))],
  ]);
}

/** A weight's gradient from the dual graph, beside the slope between two nearby errors. */
function showCheck(weight, model, values) {
  const { h, high, low, noise, slope } = model.finiteDifference(weight);
  const [gradient, name] = [values[weight.gradient], weight.name];
  const agree = Math.abs(gradient - slope) <= 1e-4 * Math.abs(slope) + noise;
  const sentence = agree
    ? `✓ They agree: moving ${name} by h = ${figure(h)} each way finds the dual graph's slope.`
    : "✗ They differ: the error has a kink or no value here, or a BAction is wrong.";
  fillCard({ phase: "check", title: `Is ∂E/∂${name} right?`, sentence }, [
    ["dual graph", stage(resultNode("gradient", gradient, 7))],
    [
      "finite difference",
      stage(`(E(${name} + h) − E(${name} − h)) / 2h`),
      stage(`(${figure(high, 12)} − ${figure(low, 12)}) / ${figure(2 * h)}`),
      stage(resultNode("gradient", slope, 7)),
    ],
  ]);
  plotSlice(model, weight, gradient);
}
