// The data: a generated set, points placed by hand, or columns of the student's own file.

const NOISES = [[0, "none"], [0.05, "a little"], [0.15, "some"], [0.3, "much"]];
const OWN_SETS = ["file", "given"];
const PEN_REACH = 2.5; // The plot of points placed by hand goes this far from 0, and holds still.
const MANY_COLUMNS = 10; // A longer list begins folded, or it would push Run out of sight.
const pen = { tool: "choose", target: 1, noise: 0.05, resumes: false };
const isByHand = (id) => id.endsWith("points");

function showData() {
  const { data, palette, loss, lesson, whyNoLesson } = bench.state;
  const sets = palette.datasets.map(({ id, label }) => [id, label]);
  if (!sets.some(([id]) => id === data.id)) sets.unshift([data.id, data.name || "none yet"]);
  const generate = (id) => {
    pen.tool = isByHand(id) ? "add" : "choose";
    bench.edit({ action: "dataset", id, noise: pen.noise });
  };
  const setNoise = (noise) => {
    pen.noise = Number(noise);
    generate(data.id);
  };
  const setLoss = (name) => bench.edit({ action: "loss", name });
  const losses = palette.losses.map((name) => [name, name]);
  const row = (...controls) => make("div", { className: "row" }, ...controls.filter(Boolean));
  refill(
    byId("data-controls"),
    row(
      make("h2", {}, "Data"),
      chooser(sets, data.id, generate, { name: "dataset", ariaLabel: "Data set" }),
      button("Your file…", () => askForFile("table"), { name: "table" }),
    ),
    row(
      labelled("loss", chooser(losses, loss, setLoss, { name: "loss" })),
      !OWN_SETS.includes(data.id) && !isByHand(data.id)
        && labelled("noise", chooser(NOISES, pen.noise, setNoise, { name: "noise" })),
    ),
    data.columns.length && columnControls(data),
    canPlacePoints() && row(...penControls(data, lesson.data.inputs)),
    canPlacePoints() && pen.tool !== "choose" && typedPoint(data, lesson.data.inputs),
  );
  byId("standardised").hidden = !data.standardise;
  byId("untrainable").textContent = lesson ? "" : whyNoLesson;
}

function columnControls({ columns, inputs, targets, standardise }) {
  const send = (changes) =>
    bench.edit({ action: "columns", inputs, targets, standardise, ...changes });
  const uses = [["", "unused"], ["inputs", "input"], ["targets", "target"]];
  const useOf = (column) => {
    const lists = { inputs, targets };
    const choose = (use) => send(Object.fromEntries(Object.entries(lists).map(([list, names]) =>
      [list, columns.filter((name) => (name === column ? use === list : names.includes(name)))])));
    const present = Object.keys(lists).find((list) => lists[list].includes(column)) ?? "";
    return labelled(column, chooser(uses, present, choose, { name: `column ${column}` }));
  };
  const scale = (isOn) => send({ standardise: isOn });
  const open = byId("columns")?.open ?? columns.length <= MANY_COLUMNS;
  return make(
    "details",
    { id: "columns", open },
    make("summary", {}, `${columns.length} columns. Target: ${targets.join(", ")}`),
    ...columns.map(useOf),
    tickBox("standardise", standardise, scale, { name: "standardise" }),
  );
}

/** A click gives two numbers: an input and its target, or two inputs. */
function canPlacePoints() {
  const { data, lesson } = bench.state;
  return Boolean(lesson) && [1, 2].includes(lesson.data.inputs.length) && !data.columns.length
    && data.targets.length === 1 && !bench.state.elements.some((e) => e.class === "Delay");
}

function penControls({ id, classes }, inputs) {
  const tools = [["choose", "picks a row"], ["add", "adds a point"], ["erase", "erases a point"]];
  const setTool = (tool) => {
    pen.tool = tool;
    showData();
    showAdvice();
  };
  const setTarget = (value) => (pen.target = Number(value));
  const controls = [
    labelled("A click on the plot", chooser(tools, pen.tool, setTool, { name: "tool" })),
  ];
  if (pen.tool === "add" && classes) {
    // Points placed by hand may begin a new class, if the network has an output for it.
    const count = Math.max(classes, isByHand(id) && bench.state.lesson.data.outputs.length);
    pen.target = Math.min(Math.max(Math.round(pen.target), 0), count - 1);
    const names = Array.from({ length: Math.min(count, classes + 1) }, (_, k) => [k, k]);
    controls.push(labelled("of class", chooser(names, pen.target, setTarget, { name: "class" })));
  } else if (pen.tool === "add" && inputs.length === 2) {
    const box = make("input", { type: "number", step: "any", name: "target", value: pen.target });
    box.oninput = () => setTarget(box.value);
    controls.push(labelled("with target", box));
  }
  if (pen.tool === "choose") return controls;
  const clear = editing({ action: "clear_points" });
  return [...controls, button("Start over", clear, { name: "clear" })];
}

/** The keyboard's way to click on the plot. */
function typedPoint({ targets, classes }, inputs) {
  const names = classes ? inputs : [...inputs, ...targets].slice(0, 2);
  const boxes = names.map((name) => make("input", {
    type: "number", step: "any", required: true, name: `at ${name}`, ariaLabel: name,
    placeholder: name,
  }));
  const onsubmit = (event) => {
    event.preventDefault();
    usePen(...boxes.map((box) => box.valueAsNumber));
  };
  const submit = make("button", { name: "place" }, pen.tool === "add" ? "Add" : "Erase");
  return make("form", { className: "row", onsubmit }, "or at", ...boxes, submit);
}

/** Use a click on the plot, and say whether it was used. */
function usePen(across, up) {
  if (!canPlacePoints() || pen.tool === "choose") return false;
  const [{ classes }, { inputs }] = [bench.state.data, bench.state.lesson.data];
  const x = [across, up].slice(0, inputs.length);
  const y = [classes || inputs.length === 2 ? pen.target : up];
  const edit = pen.tool === "add" ? { action: "point", x, y } : { action: "unpoint", x };
  // Training goes on, so that the fit is seen to follow the points.
  pen.resumes ||= bench.player.isRunning;
  bench.edit(edit).then(() => {
    if (bench.changes || !pen.resumes) return;
    pen.resumes = false;
    if (bench.player && !bench.player.isRunning) byId("run").click();
  });
  return true;
}
