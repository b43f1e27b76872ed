// The first screen, and the menu that takes the work away.

function showWelcome() {
  const ready = bench.state.palette.networks.filter(({ id }) => id !== "empty");
  byId("networks").replaceChildren(...ready.map(({ id, label }) =>
    button(label, editing({ action: "start", network: id }), { name: id })));
  byId("welcome").showModal();
}

function connectDialogs() {
  byId("new").onclick = () => bench.state && showWelcome();
  byId("start-empty").onclick = editing({ action: "start", network: "empty" });
  byId("open-model").onclick = () => askForFile("model");
  byId("formula-form").onsubmit = (event) => {
    event.preventDefault();
    const inputs = byId("formula-inputs").value.split(/[\s,]+/).filter(Boolean);
    const text = byId("formula").value;
    bench.edit({ action: "formula", text, inputs });
  };
  byId("take").onclick = () => byId("downloads").showModal();
  for (const choice of byId("downloads").querySelectorAll("[value]")) {
    choice.onclick = async () => {
      if (await bench.connection.download(choice.value)) byId("downloads").close();
    };
  }
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.onclose = () => dialog.contains(byId("message")) && hideMessage();
  }
}
