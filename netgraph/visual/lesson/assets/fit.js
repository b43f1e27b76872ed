// The plot of the rows with the network's answers: a curve, a surface, or regions of classes.

const CLASS_COLOURS = [
  [58, 135, 200], [240, 150, 40], [60, 165, 95], [200, 70, 150], [125, 95, 70], [130, 110, 215],
];
const CROWD = "#5b657366"; // Many dots are faint, so that what lies over them stands out.
const classColour = (number) => CLASS_COLOURS[number % CLASS_COLOURS.length];
const tinted = (full, share) =>
  `rgb(${full.map((level) => Math.round(255 + (level - 255) * share))})`;

/** From blue through white to orange, as a value goes through a range. */
function shade(value, [low, high]) {
  if (Number.isNaN(value)) return "#999";
  const share = Math.max(-1, Math.min((2 * (value - low)) / (high - low) - 1, 1));
  return tinted(classColour(Number(share >= 0)), Math.abs(share));
}

/** The likeliest class's colour, which pales as the network grows unsure. */
function classShade(shares) {
  const [best, second] = [...shares].sort((a, b) => b - a);
  if (Number.isNaN(best)) return "#999";
  return tinted(classColour(likeliest(shares)), 0.12 + 0.45 * (best - second));
}

function paintSurface(plot, ranges, colourAt) {
  const [xs, ys] = [spaced(ranges[0], 72), spaced(ranges[1], 44).reverse()];
  const cells = make("canvas", { width: xs.length, height: ys.length }).getContext("2d");
  xs.forEach((x, i) => ys.forEach((y, j) => {
    cells.fillStyle = colourAt([x, y]);
    cells.fillRect(i, j, 1, 1);
  }));
  plot.pen.drawImage(cells.canvas, ...plot.box);
}

/** An axis for some values. With a `reach`, it holds still while they stay that near to 0. */
function axisOf(values, margin, reach) {
  if (!reach) return extent(values, margin);
  const beyond = values.filter((value) => Math.abs(value) > reach);
  return extent([-reach, reach, ...beyond.map((value) => value * (1 + margin))]);
}

// Each kind of fit paints a background, and returns it with a title and a row's place, and
// either a row's colour or a curve to draw over the rows.

function planeOf({ data }, rows, colourAt) {
  const ranges = [0, 1].map((k) => axisOf(rows.map(({ x }) => x[k]), 0.12, data.reach));
  const plot = new Plot(byId("fit"), ...ranges, { xName: data.inputs[0] });
  paintSurface(plot, ranges, colourAt);
  const [left, top, width] = plot.box;
  Object.assign(plot.pen, { fillStyle: COLOURS.ink, textAlign: "left" });
  plot.pen.fillText(data.inputs[1], left + plot.em / 3, top + 0.7 * plot.em, width / 3);
  return { plot, place: ({ x }) => x };
}

function valueFit(model, rows, output) {
  const { data, program, parameters } = model;
  // With cross-entropy, it is the probability that meets the target.
  const isLogit = data.loss === "cross-entropy";
  const name = isLogit ? `p(${data.outputs[output]})` : data.outputs[output];
  const predict = (x) => program[isLogit ? "probabilities" : "predict"](parameters, x)[output];
  const targets = rows.map(({ y }) => y[output]);
  const levels = extent(targets);
  if (data.inputs.length === 2) {
    const [low, high] = levels.map((level) => figure(level, 3));
    return {
      ...planeOf(model, rows, (x) => shade(predict(x), levels)),
      colour: ({ y }) => shade(y[output], levels),
      title: [`${name}: blue ${low}, orange ${high}. Dots: targets`],
    };
  }
  const isCurve = data.inputs.length === 1;
  const place = ({ x, y }) => [isCurve ? x[0] : predict(x), y[output]];
  const across = [...rows.map((row) => place(row)[0]), ...(isCurve ? [] : levels)];
  const [xRange, xName] = [axisOf(across, 0.08, data.reach), isCurve ? data.inputs[0] : name];
  const plot = new Plot(byId("fit"), xRange, axisOf(targets, 0.25, data.reach), { xName });
  const curve = spaced(xRange, 160).map((x) => [x, isCurve ? predict([x]) : x]);
  const title = isCurve
    ? `Line: ${name}. Dots: targets`
    : `Targets against ${name}. Line: no error`;
  return { plot, place, curve, title: [title] };
}

function classFit(model, rows) {
  const { inputs, outputs, reach } = model.data;
  const names = outputs.length > 1 ? outputs : [0, 1].map((value) => `${outputs[0]} = ${value}`);
  const title = names.map((name, k) =>
    make("span", { className: "class", style: `--class: ${tinted(classColour(k), 1)}` }, name));
  const classOf = ({ y }) => likeliest(byClass(y));
  const colour = (row) => tinted(classColour(classOf(row)), 1);
  const colourAt = (x) => classShade(model.probabilities(x));
  if (inputs.length === 2) return { ...planeOf(model, rows, colourAt), colour, title };
  if (inputs.length === 1) {
    const ranges = [axisOf(rows.map(({ x }) => x[0]), 0.08, reach), [-0.6, names.length - 0.4]];
    const yTicks = names.map((name, k) => [k, name]);
    const plot = new Plot(byId("fit"), ...ranges, { xName: inputs[0], yTicks });
    paintSurface(plot, ranges, ([x]) => colourAt([x]));
    return { plot, place: (row) => [row.x[0], classOf(row)], colour, title };
  }
  // More inputs have no surface to draw, so each row shows how likely its own class is found.
  const plot = new Plot(byId("fit"), extent([1, rows.length], 0.05), [-0.1, 1.1], { xName: "row" });
  const place = (row) => [row.number + 1, model.probabilities(row.x)[classOf(row)]];
  return { plot, place, colour, title: ["Probability of the true class: ", ...title] };
}

/** Return the plot, and each training row's place on the canvas. Unseen rows are hollow. */
function plotFit(model, output) {
  const { X, Y, unseen } = model;
  const targets = [...Y, ...unseen.Y];
  const rows = [...X, ...unseen.X].map((x, number) => ({ x, y: targets[number], number }));
  const fit = model.classifies ? classFit : valueFit;
  const { plot, place, colour, curve, title } = fit(model, rows, output);
  const [points, isCrowded] = [rows.map(place), rows.length > 60];
  const size = isCrowded ? 0.26 : 0.42;
  for (const row of rows.slice(0, X.length)) {
    if (colour) plot.dot(points[row.number], colour(row), size, COLOURS.ink);
    else plot.dot(points[row.number], isCrowded ? CROWD : COLOURS.ink, size, "transparent");
  }
  for (const row of rows.slice(X.length)) {
    if (colour) plot.ring(points[row.number], colour(row), size);
    else plot.dot(points[row.number], "white", size, COLOURS.ink);
  }
  if (curve) {
    plot.line(curve, "white", 0.36);
    plot.line(curve, COLOURS.signal, 0.22);
  }
  if (X.length) plot.dot(points[model.row], "transparent", 0.8, COLOURS.ink);
  byId("fit-title").replaceChildren(...title, unseen.X.length ? " (hollow: unseen)" : "");
  return { plot, places: points.slice(0, X.length).map(([x, y]) => [plot.x(x), plot.y(y)]) };
}
