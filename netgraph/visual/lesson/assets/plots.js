// The plots: the error curve, the fit, and the error along one weight.

const COLOURS = { ink: "#222b36", muted: "#5b6573", signal: "#0b62a4", gradient: "#7b2d8b" };
const spaced = ([low, high], count) =>
  Array.from({ length: count }, (_, k) => low + ((high - low) * k) / (count - 1));

/** The range of the finite values, widened by a share of itself. */
function extent(values, margin = 0) {
  const finite = values.filter(Number.isFinite);
  if (!finite.length) return [0, 1];
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const room = high > low ? (high - low) * margin : Math.abs(high) / 2 || 1;
  return [low - room, high + room];
}

/** Up to four round numbers within a range, each with its text. */
function ticks([low, high], least = 0) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 4));
  const gap = Math.max([1, 2, 5, 10].find((k) => (high - low) / (k * unit) < 4) * unit, least);
  const first = Math.ceil(low / gap);
  const values = [0, 1, 2, 3].map((k) => (first + k) * gap).filter((value) => value <= high);
  return values.map((value) => [value, figure(value, Math.abs(value) > 1e4 * gap ? 12 : 5)]);
}

class Plot {
  constructor(canvas, xRange, yRange, { xName, yTicks = ticks(yRange) }) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = (this.pen = canvas.getContext("2d"));
    const em = (this.em = 0.78 * parseFloat(getComputedStyle(canvas).fontSize));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `${em}px system-ui, Arial, sans-serif`;
    const widths = yTicks.map(([, text]) => pen.measureText(text).width);
    const left = Math.max(2 * em, ...widths) + em / 2;
    const [top, right, bottom] = [em / 2, width - 1, height - 1.5 * em];
    this.box = [left, top, right - left, bottom - top];
    this.x = (value) => left + ((right - left) * (value - xRange[0])) / (xRange[1] - xRange[0]);
    this.y = (value) => bottom - ((bottom - top) * (value - yRange[0])) / (yRange[1] - yRange[0]);
    this.valuesAt = (x, y) => [
      xRange[0] + ((x - left) / (right - left)) * (xRange[1] - xRange[0]),
      yRange[0] + ((bottom - y) / (bottom - top)) * (yRange[1] - yRange[0]),
    ];

    pen.fillStyle = "white";
    pen.fillRect(...this.box);
    Object.assign(pen, { fillStyle: COLOURS.muted, textAlign: "right", textBaseline: "middle" });
    for (const [value, text] of yTicks) pen.fillText(text, left - em / 3, this.y(value));
    pen.fillText(xName, right, bottom + 0.85 * em, width / 3);
    const end = right - Math.min(pen.measureText(xName).width, width / 3) - em / 2;
    let free = 0;
    pen.textAlign = "center";
    for (const [value, text] of ticks(xRange)) {
      const half = pen.measureText(text).width / 2;
      if (this.x(value) - half < free || this.x(value) + half > end) continue;
      pen.fillText(text, this.x(value), bottom + 0.85 * em);
      free = this.x(value) + half + em / 2;
    }
    pen.strokeStyle = "#c3cad3";
    pen.strokeRect(...this.box);
    pen.beginPath();
    pen.rect(...this.box);
    pen.clip();
    for (const [value] of yTicks) this.line(xRange.map((x) => [x, value]), "#e6e9ee", 0.08);
  }

  line(points, colour, weight = 0.18) {
    const pen = Object.assign(this.pen, { strokeStyle: colour, lineWidth: weight * this.em });
    pen.beginPath();
    points.forEach(([x, y], k) => {
      const follows = k > 0 && Number.isFinite(points[k - 1][1]);
      pen[follows ? "lineTo" : "moveTo"](this.x(x), Math.max(-1e4, Math.min(this.y(y), 1e4)));
    });
    pen.stroke();
  }

  dot([x, y], fill, radius = 0.3, outline = "white") {
    const pen = Object.assign(this.pen, { fillStyle: fill, strokeStyle: outline });
    pen.lineWidth = this.em / 9;
    pen.beginPath();
    pen.arc(this.x(x), this.y(y), radius * this.em, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}

/** The error after each step, on a logarithmic scale. */
function plotErrors(errors) {
  const last = errors.length - 1;
  const steps = last < 400 ? [...errors.keys()] : spaced([0, last], 400).map(Math.round);
  const points = steps.map((step) => [step, Math.log10(Math.max(errors[step], 1e-32))]);
  const [low, high] = extent([...points.map(([, y]) => y), points[0][1] - 0.01]);
  const yRange = [Math.floor(low) - 0.1, Math.ceil(high) + 0.1];
  const span = Math.max(last, 10);
  const xRange = [-0.02 * span, 1.03 * span];
  const yTicks = ticks(yRange, 1).map(([power]) => [power, figure(10 ** power)]);
  const plot = new Plot(byId("curve"), xRange, yRange, { yTicks, xName: "step" });
  plot.line(points, COLOURS.gradient);
  plot.dot(points.at(-1), COLOURS.gradient);
}

/** From blue through white to orange, as a value goes through a range. */
function shade(value, [low, high]) {
  if (Number.isNaN(value)) return "#999";
  const share = Math.max(-1, Math.min((2 * (value - low)) / (high - low) - 1, 1));
  const full = share < 0 ? [58, 135, 200] : [240, 150, 40];
  return `rgb(${full.map((level) => Math.round(255 + (level - 255) * Math.abs(share)))})`;
}

/** Plot one output with the rows, and return each row's place on the canvas. */
function plotFit({ X, Y, parameters, row, data, program }, output) {
  const predict = (x) => program.predict(parameters, x)[output];
  const [name, targets] = [data.outputs[output], Y.map((y) => y[output])];
  const column = (k) => extent(X.map((x) => x[k]), 0.12);
  const [levels, size] = [extent(targets), X.length > 60 ? 0.2 : 0.33];
  let plot, points, title;
  if (data.inputs.length === 2) {
    points = X;
    plot = new Plot(byId("fit"), column(0), column(1), { xName: data.inputs[0] });
    const [left, top, width, height] = plot.box;
    const [xs, ys] = [spaced(column(0), 56), spaced(column(1), 36).reverse()];
    const cells = make("canvas", { width: xs.length, height: ys.length }).getContext("2d");
    xs.forEach((x, i) => ys.forEach((y, j) => {
      cells.fillStyle = shade(predict([x, y]), levels);
      cells.fillRect(i, j, 1, 1);
    }));
    plot.pen.drawImage(cells.canvas, left, top, width, height);
    Object.assign(plot.pen, { fillStyle: COLOURS.ink, textAlign: "left" });
    plot.pen.fillText(data.inputs[1], left + plot.em / 3, top + height / 2, width / 3);
    points.forEach((point, k) => plot.dot(point, shade(targets[k], levels), 1.4 * size, COLOURS.ink));
    const [low, high] = levels.map((level) => figure(level, 3));
    title = `${name}: blue ${low}, orange ${high}. Dots: targets`;
  } else {
    const isCurve = data.inputs.length === 1;
    points = X.map((x, k) => [isCurve ? x[0] : predict(x), targets[k]]);
    const xRange = extent([...points.map(([x]) => x), ...(isCurve ? [] : levels)], 0.08);
    const xName = isCurve ? data.inputs[0] : name;
    plot = new Plot(byId("fit"), xRange, extent(targets, 0.25), { xName });
    plot.line(spaced(xRange, 160).map((x) => [x, isCurve ? predict([x]) : x]), COLOURS.signal);
    for (const point of points) plot.dot(point, COLOURS.ink, size);
    title = isCurve
      ? `Line: ${name}. Dots: targets`
      : `Targets against ${name}. Line: no error`;
  }
  if (X.length) plot.dot(points[row], "transparent", 0.8, COLOURS.ink);
  byId("fit-title").textContent = title;
  return { plot, places: points.map(([x, y]) => [plot.x(x), plot.y(y)]) };
}

/** The error along one weight, with the tangent that the dual graph gives. */
function plotSlice(model, weight, gradient) {
  const [value, error] = [model.parameters[weight.slot], model.errorWith({})];
  const reach = Math.min(Math.max(Math.abs(value), 1), Math.abs((3 * error) / gradient) || Infinity);
  const xRange = [value - reach, value + reach];
  const points = spaced(xRange, 100).map((w) => [w, model.errorWith({ [weight.slot]: w })]);
  const yRange = extent(points.map(([, y]) => y), 0.15);
  const yTicks = ticks(yRange).filter(([level]) => level >= 0);
  const plot = new Plot(byId("slice"), xRange, yRange, { yTicks, xName: weight.name });
  plot.line(points, COLOURS.ink);
  plot.line(xRange.map((w) => [w, error + gradient * (w - value)]), COLOURS.gradient);
  plot.dot([value, error], COLOURS.gradient, 0.4);
}
