// The plots: the axes, the error curves, and the error along one weight.

const COLOURS = {
  ink: "#222b36", muted: "#5b6573", signal: "#0b62a4", dual: "#b5400a", gradient: "#7b2d8b",
};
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

/** Clear a canvas, and return a pen that draws sharply on it in the page's pixels. */
function freshPen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

class Plot {
  constructor(canvas, xRange, yRange, { xName, yTicks = ticks(yRange) }) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const pen = (this.pen = freshPen(canvas));
    const em = (this.em = 0.78 * parseFloat(getComputedStyle(canvas).fontSize));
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

  ring(point, colour, radius) {
    this.dot(point, colour, 1.15 * radius, COLOURS.muted);
    this.dot(point, "white", 0.45 * radius);
  }
}

/** The error after each step, on a logarithmic scale. */
function plotErrors(errors, unseenErrors) {
  const last = errors.length - 1;
  const steps = last < 400 ? [...errors.keys()] : spaced([0, last], 400).map(Math.round);
  const curveOf = (all) => steps.map((step) => [step, Math.log10(Math.max(all[step], 1e-32))]);
  const [points, unseen] = [curveOf(errors), unseenErrors.length ? curveOf(unseenErrors) : []];
  const [low, high] = extent([...[...points, ...unseen].map(([, y]) => y), points[0][1] - 0.01]);
  const yRange = [Math.floor(low) - 0.1, Math.ceil(high) + 0.1];
  const span = Math.max(last, 10);
  const xRange = [-0.02 * span, 1.03 * span];
  const yTicks = ticks(yRange, 1).map(([power]) => [power, figure(10 ** power)]);
  const plot = new Plot(byId("curve"), xRange, yRange, { yTicks, xName: "step" });
  plot.line(unseen, COLOURS.signal);
  if (unseen.length) plot.ring(unseen.at(-1), COLOURS.signal, 0.3);
  plot.line(points, COLOURS.gradient);
  plot.dot(points.at(-1), COLOURS.gradient);
}

/** The error along one weight, with the tangent that the dual graph gives. */
function plotSlice(model, weight, gradient) {
  const [value, error] = [model.parameters[weight.slot], model.errorWith({})];
  const steepReach = Math.abs((3 * error) / gradient) || Infinity;
  const reach = Math.min(Math.max(Math.abs(value), 1), steepReach);
  const xRange = [value - reach, value + reach];
  const points = spaced(xRange, 100).map((w) => [w, model.errorWith({ [weight.slot]: w })]);
  const yRange = extent(points.map(([, y]) => y), 0.15);
  const yTicks = ticks(yRange).filter(([level]) => level >= 0 || points.some(([, y]) => y < 0));
  const plot = new Plot(byId("slice"), xRange, yRange, { yTicks, xName: weight.name });
  plot.line(points, COLOURS.ink);
  plot.line(xRange.map((w) => [w, error + gradient * (w - value)]), COLOURS.gradient);
  plot.dot([value, error], COLOURS.gradient, 0.4);
}
