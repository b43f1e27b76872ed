// The elements that can be added, by a click or by dragging.

const GROUPS = ["neuron", "layer"];
const IN_ORDER_OF_USE = ["Input", "layer", "neuron", "Output"];
const MAX_LAYER = 16;
const paletteState = { section: null, converter: "Tanh", size: 3 };

/** Add an item on a wire, after some elements, or where the server sees fit. */
function addFromPalette({ id: what }, { wire, names = [] }) {
  const { converter, size } = paletteState;
  const shape = GROUPS.includes(what) ? { converter: converter || null, size } : {};
  if (wire) bench.edit({ action: "insert", what, ...wire, ...shape });
  else bench.edit({ action: "add", what, sources: names, ...shape });
}

function paletteButton(item) {
  // The server's own selection only marks what is new: a layer should not hang on the last input.
  const add = () => addFromPalette(item, bench.isSelectionOwn ? bench.selection : {});
  const onpointerdown = (press) => dragFromPalette(press, item);
  const more = { name: item.id, title: item.hint ?? "", className: "part", onpointerdown };
  return button(item.label, add, more);
}

function showPalette() {
  const items = bench.state.palette.elements;
  const others = items.filter(({ id }) => !IN_ORDER_OF_USE.includes(id));
  const sections = [...new Set(others.map(({ section }) => section))];
  const converters = paletteChoices(({ converter }) => converter);
  paletteState.section ??= sections[0];

  const sizes = Array.from({ length: MAX_LAYER }, (_, k) => [k + 1, k + 1]);
  const setting = (name, ariaLabel, pairs, read = String) => {
    const choose = (value) => (paletteState[name] = read(value));
    return chooser(pairs, paletteState[name], choose, { name: `palette ${name}`, ariaLabel });
  };
  const tab = (section) => {
    const open = () => {
      paletteState.section = section;
      showPalette();
    };
    const ariaExpanded = section === paletteState.section;
    return button(section, open, { name: section, className: "tab", ariaExpanded });
  };
  refill(
    byId("neurons"),
    make("b", {}, "Add"),
    ...IN_ORDER_OF_USE.map((id) => paletteButton(items.find((item) => item.id === id))),
    labelled("layers of", setting("size", "Neurons in a new layer", sizes, Number)),
    labelled("neurons with", setting("converter", "Converter of a new neuron",
      [...converters, ["", "no converter"]])),
  );
  refill(
    byId("parts"),
    make("div", { id: "tabs", className: "row" }, ...sections.map(tab)),
    ...others.filter(({ section }) => section === paletteState.section).map(paletteButton),
  );
}
