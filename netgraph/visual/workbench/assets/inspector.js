// The strip under the graphs, with what can be done to the selected elements or wire.

const elementNamed = (name) => bench.state.elements.find((element) => element.name === name);
const editing = (edit) => () => bench.edit(edit);
const paletteChoices = (isWanted) =>
  bench.state.palette.elements.filter(isWanted).map(({ id, label }) => [id, label]);

function showInspector() {
  const { names = [], wire } = bench.selection;
  let rows = networkRows();
  if (wire) rows = wireRows(wire);
  else if (names.length > 1) rows = severalRows(names);
  else if (names.length) rows = elementRows(elementNamed(names[0]));
  const row = (controls) => make("div", { className: "row" }, ...controls.filter(Boolean));
  refill(byId("inspector"), ...rows.map(row));
}

function networkRows() {
  const { elements } = bench.state;
  const trained = elements.flatMap(({ parameters }) => parameters).filter(({ frozen }) => !frozen);
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const weights = count(new Set(trained.map(({ key }) => key)).size, "weight");
  const action = (text, name) =>
    button(text, editing({ action: name }), { name, disabled: !elements.length });
  return [
    [
      make("h2", {}, `${count(elements.length, "element")}, ${weights}`),
      action("New random weights", "randomise"),
      action("Remove loose ends", "prune"),
    ],
    [make("small", {}, "Select an element or a wire to change it. Drag between elements to wire "
      + "them, or drop a new element on a wire.")],
  ];
}

function severalRows(names) {
  return [
    [make("h2", {}, names.join(", "))],
    [make("small", {}, "What you add next takes these as its sources, in this order.")],
  ];
}

function wireRows({ consumer, place }) {
  const source = bench.state.elements[elementNamed(consumer).sources[place]].name;
  const choices = paletteChoices(({ insertable }) => insertable);
  const what = chooser(choices, null, () => {}, { name: "what", ariaLabel: "Element to insert" });
  const insert = () => bench.edit({ action: "insert", what: what.value, consumer, place });
  return [
    [make("h2", {}, `Wire from ${source} to ${consumer}`)],
    [what, button("Insert", insert), button("Cut the wire", bench.removeSelection)],
  ];
}

function elementRows({ name, class: kind, groups, sources, parameters }) {
  const nameBox = make("input", { type: "text", name: "name", value: name, ariaLabel: "Name" });
  nameBox.onchange = () => bench.edit({ action: "rename", name, to: nameBox.value });
  const converters = paletteChoices(({ converter }) => converter);
  const own = converters.find(([, label]) => label === kind)?.[0];
  const swap = (what) => bench.edit({ action: "swap", name, what });
  const wireButton = (number, place) => {
    const source = bench.state.elements[number].name;
    const select = () => {
      bench.select({ wire: { consumer: name, place } });
      byId("inspector").querySelector("select").focus();
    };
    return button(`${source} →`, select, { ariaLabel: `Wire from ${source}` });
  };
  return [
    [
      make("h2", {}, kind),
      nameBox,
      button("Wire to…", bench.toggleWiring, { name: "wire", ariaPressed: bench.isWiring }),
      own && labelled("Swap for", chooser(converters, own, swap, { name: "swap" })),
      button("Delete", bench.removeSelection),
      ...groups.toReversed().map((group) =>
        button(`Delete all of ${group}`, editing({ action: "remove", group }))),
    ],
    [
      ...parameters.map((parameter) => parameterControls(name, parameter)),
      sources.length && make("span", { className: "row" }, "Wires in", ...sources.map(wireButton)),
    ],
  ];
}

function parameterControls(name, { role, key, value, frozen, shared }) {
  const box = make("input", { type: "number", step: "any", name: role, value: rounded(value, 4) });
  box.dataset.key = key;
  box.onchange = () => {
    box.ariaInvalid = !Number.isFinite(box.valueAsNumber);
    if (box.ariaInvalid === "false") bench.edit({ action: "set", key, value: box.valueAsNumber });
  };
  const keys = bench.state.elements.flatMap(({ parameters }) => parameters.map((p) => p.key));
  const others = [...new Set(keys)].filter((other) => shared || other !== key);
  const choices = [["", "not shared"], ...others.map((other) => [other, `share ${other}`])];
  const share = (other) => bench.edit({ action: "share", name, role, key: other || null });
  const freeze = (isFrozen) => bench.edit({ action: "freeze", key, frozen: isFrozen });
  return make(
    "span",
    { className: "row", role: "group", ariaLabel: role },
    labelled(role, box),
    tickBox("frozen", frozen, freeze, { name: `freeze ${role}` }),
    chooser(choices, shared ? key : "", share, { name: `share ${role}`, ariaLabel: "Sharing" }),
  );
}

/** Bring the parameters up to date with training, without disturbing a box that is in use. */
function showTrainedValues(values) {
  for (const parameter of bench.state.elements.flatMap(({ parameters }) => parameters)) {
    parameter.value = values[parameter.key] ?? parameter.value;
  }
  for (const box of byId("inspector").querySelectorAll("[data-key]:not(:focus)")) {
    if (Object.hasOwn(values, box.dataset.key)) box.value = rounded(values[box.dataset.key], 4);
  }
}
