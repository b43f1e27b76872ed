// Small controls that the panels share.

const button = (text, onclick, more = {}) =>
  make("button", { type: "button", onclick, ...more }, text);
const labelled = (text, control) => make("label", {}, `${text} `, control);

/** A drop-down list of [value, text] pairs. */
function chooser(pairs, chosen, onChoice, more = {}) {
  const options = pairs.map(([value, text]) => new Option(text, value, false, value === chosen));
  const select = make("select", more, ...options);
  select.onchange = () => onChoice(select.value);
  return select;
}

function tickBox(text, checked, onTick, more = {}) {
  const box = make("input", { type: "checkbox", checked, ...more });
  box.onchange = () => onTick(box.checked);
  return make("label", {}, box, ` ${text}`);
}

/** Replace a panel's controls, and leave the keyboard on the one that has the same name. */
function refill(panel, ...children) {
  const focused = panel.contains(document.activeElement) && document.activeElement;
  // A box that is taken out while it has the focus reports a change in Chromium.
  if (focused) focused.onchange = null;
  panel.replaceChildren(...children.filter(Boolean));
  const isSame = ({ name }) => name === focused.name;
  if (focused) [...panel.querySelectorAll("[name]")].find(isSame)?.focus({ preventScroll: true });
}

function askForFile(kind) {
  const picker = byId(`${kind}-file`);
  picker.value = "";
  picker.onchange = () => picker.files.length && bench.upload(kind, picker.files[0]);
  picker.click();
}
