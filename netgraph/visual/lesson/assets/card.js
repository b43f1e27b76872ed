// The card under the graphs: a step's rules, the practice questions, and the gradient check.

const stage = (...content) => make("span", { className: "stage" }, "= ", ...content);

function resultNode(kind, value, digits) {
  const node = make("b", { className: `result ${kind}` }, figure(value, digits));
  node.dataset.value = value;
  return node;
}

/** Each row is a name, and then the stages that it equals. */
function fillCard({ phase, title, sentence, remark }, rows) {
  byId("card").dataset.phase = phase;
  byId("step-title").textContent = title;
  byId("sentence").replaceChildren(sentence, ...(remark ? [" ", make("b", {}, remark)] : []));
  byId("slice").hidden = phase !== "check";
  const lines = byId("lines");
  lines.replaceChildren(...rows.flatMap(([name, ...stages]) =>
    [make("div", { className: "name" }, name), make("div", {}, ...stages)]));
  const words = byId("words");
  for (const size of [1.4, 1.25, 1.15, 1, 0.9, 0.8]) {
    words.style.setProperty("--size", `${size}rem`);
    if (words.scrollHeight <= words.clientHeight) break;
  }
  const asked = byId("answer")?.getBoundingClientRect();
  if (asked) words.scrollTop += asked.bottom + 4 - words.getBoundingClientRect().bottom;
  else words.scrollTop = 0;
}

function openingWords({ loss, objective, timeSteps }) {
  const unrolled = timeSteps ? "The network is unrolled: one copy for each time step. " : "";
  const [subject, traveller, finding] = loss
    ? ["weight change the error", "The error", "every weight its gradient"]
    : [`number change ${objective}`, "A signal of 1", `the slope of ${objective} at every element`];
  return {
    title: `How does each ${subject}?`,
    sentence: `${unrolled}Signals flow through the forward graph to an answer. ${traveller} then `
      + "flows back through the dual graph, which is the same network with its arrows reversed, "
      + `and leaves ${finding}. Press Next or the → key to follow one step at a time, `
      + "or tick Practice to work them out.",
  };
}

function showStep(step, { data, program }, values, practice) {
  const places = step.lines.map(({ result }) => result.at);
  const remark = practice.withheld.length ? "" : whyFaded(data, values, places);
  fillCard({ ...step, remark }, step.lines.map((line) => {
    const [rule, result] = [plainest(line.rule, values, program), line.result];
    const [value, turn] = [values[result.at], practice.withheld.indexOf(result.at)];
    const row = [coloured(result.kind, result.symbol)];
    if (rule?.parts.length > 1) row.push(stage(ruleNode(abridged(rule), ({ symbol }) => symbol)));
    const digits = isWorked(line) ? digitsFor(rule, values, value, program) : 4;
    // A closed neuron's weights are not in the graph, so its question has to give them.
    const isHinted = turn === 0 && (practice.current.isHinted ||= step.isClosed);
    if (isWorked(line) && (turn < 0 || isHinted)) {
      // A question needs every term. Otherwise, opening the neuron shows the rest.
      const written = step.isClosed && turn < 0 ? abridged(rule) : rule;
      row.push(stage(ruleNode(written, ({ at }) => figure(values[at], digits))));
    }
    if (turn >= 0) return [...row, turn ? stage("?") : practice.question(line, rule, values)];
    const verdict = practice.isOn ? practice.record(result.at, values).verdict : "";
    const found = resultNode(result.kind, value, Math.min(digits, 6));
    return [...row, stage(found, coloured("verdict right", verdict ?? ""))];
  }));
}

/** The last step: what the update would do to the error. */
function showOutcome(step, model, values, practice) {
  const { data } = model;
  const remark = whyNoGradients(data, values);
  const score = practice.isOn ? [["Practice", make("span", {}, practice.score)]] : [];
  if (!data.loss) {
    const slopes = data.slopes.map(({ symbol, at, kind }) =>
      [coloured(kind, symbol), stage(resultNode(kind, values[at], 4))]);
    const sentence = "One way back has found all these slopes. Change a number, and they follow.";
    fillCard({ ...step, sentence, remark }, [...slopes, ...score]);
    return;
  }
  const moved = {};
  for (const { slot, updated } of data.weights) moved[slot] = values[updated];
  const [before, after] = [values[data.error], model.errorWith(moved)];
  let verdict = after < before ? "The new weights lower the error" : "The error stays as it is";
  if (!(after <= before)) verdict = "The step overshoots, so a smaller rate would do better";
  if (!Number.isFinite(before)) verdict = "The error is not finite, so there is no way down";
  const next = model.X.length > 1 ? "go on to the next row" : "go round again";
  const digits = figure(before) === figure(after) ? 8 : 4;
  fillCard({ ...step, remark, sentence: `${verdict}. Press Apply to take them and ${next}.` }, [
    ["E now", stage(resultNode("plain", before, digits))],
    ["E with the new weights", stage(resultNode("plain", after, digits))],
    ...score,
  ]);
}

/** A weight's gradient from the dual graph, beside the slope between two nearby errors. */
function showCheck(weight, model, values) {
  const { h, high, low, noise, slope } = model.finiteDifference(weight);
  const [gradient, name, f] = [values[weight.gradient], weight.name, model.data.objective];
  const agree = Math.abs(gradient - slope) <= 1e-4 * Math.abs(slope) + noise;
  const sentence = agree
    ? `✓ They agree: moving ${name} by h = ${figure(h)} each way finds the dual graph's slope.`
    : `✗ They differ: ${f} has a kink or no value here, or a BAction is wrong.`;
  const remark = whyFaded(model.data, values, [weight.gradient]);
  fillCard({ phase: "check", title: `Is ∂${f}/∂${name} right?`, sentence, remark }, [
    ["dual graph", stage(resultNode("gradient", gradient, 7))],
    [
      "finite difference",
      stage(`(${f}(${name} + h) − ${f}(${name} − h)) / 2h`),
      stage(`(${figure(high, 12)} − ${figure(low, 12)}) / ${figure(2 * h)}`),
      stage(resultNode("gradient", slope, 7)),
    ],
  ]);
  plotSlice(model, weight, gradient);
}
