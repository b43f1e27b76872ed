// The line to Python, which keeps the network. Requests go one at a time, in order.

const SAVE_PAUSE = 400; // Milliseconds between sendings of weights that are changing.
const POLL_PAUSE = 1000;
const CONFLICT = {
  error: "Another tab changed the network first, so your last change was not made. "
    + "This is the network as it is now.",
  isNews: true,
};

class Connection {
  /** `on` has the callbacks `pictures`, `state`, `saved`, `refusal` and `reach`. */
  constructor(on) {
    Object.assign(this, { on, revision: null, weights: null, waiting: 0, line: Promise.resolve() });
    this.foreignStates = 0;
    this.key = new URLSearchParams(location.search).get("key");
    setInterval(() => this.waiting || this.saveWeights(), SAVE_PAUSE);
    setInterval(() => this.waiting || document.hidden || this.poll(), POLL_PAUSE);
    addEventListener("pagehide", () => this.saveWeights());
    document.addEventListener("visibilitychange", () => this.saveWeights());
    this.poll();
  }

  /** Run a task after those before it, and give its result. */
  enqueue(task) {
    this.waiting++;
    this.line = this.line.then(task).catch(reportError).finally(() => this.waiting--);
    return this.line;
  }

  async request(path, query = {}, options = {}) {
    const address = `${path}?${new URLSearchParams({ ...query, key: this.key })}`;
    const response = await fetch(address, options).catch(() => null);
    // A workbench that was started again has another key.
    const isReached = response !== null && ![401, 403].includes(response.status);
    this.on.reach(isReached);
    return isReached ? response : null;
  }

  post(edit, keepalive = false) {
    const body = JSON.stringify({ ...edit, revision: this.revision });
    const headers = { "Content-Type": "application/json" };
    return this.request("edit", {}, { method: "POST", headers, body, keepalive });
  }

  adopt(state, cause = null) {
    Object.assign(this, { revision: state.revision, weights: null });
    if (!cause) this.foreignStates++;
    this.on.state(state, cause);
  }

  async refuse(response) {
    const error = `The workbench could not do that (${response.status} ${response.statusText}).`;
    const answer = await response.json().catch(() => ({ error }));
    if (response.status === 409) this.adopt(answer.state);
    this.on.refusal(response.status === 409 ? CONFLICT : answer);
  }

  poll() {
    return this.enqueue(async () => {
      const isFirst = this.revision === null;
      const response = await this.request("state", isFirst ? {} : { revision: this.revision });
      if (response?.status !== 200) return;
      const hadChanges = this.weights !== null;
      this.adopt(await response.json());
      if (hadChanges) this.on.refusal(CONFLICT);
    });
  }

  saveWeights() {
    return this.weights && this.enqueue(() => this.sendWeights());
  }

  /** Send the weights that Python has not seen, and say whether the two now agree. */
  async sendWeights() {
    const values = this.weights;
    if (!values) return true;
    this.weights = null;
    const response = await this.post({ action: "weights", values }, true);
    if (response?.ok) {
      const { revision, saved } = await response.json();
      this.revision = revision;
      this.on.saved(saved, values);
    } else if (response) await this.refuse(response);
    else this.weights ??= values;
    return Boolean(response?.ok);
  }

  /** Make a request with the weights saved first, and hand on its response if it succeeds. */
  afterSaving(request, use) {
    const { foreignStates } = this;
    return this.enqueue(async () => {
      // While this waited its turn, the network that the student was looking at was replaced.
      if (this.foreignStates !== foreignStates) return this.on.refusal(CONFLICT);
      const response = (await this.sendWeights()) && (await request());
      if (response?.ok) await use(response);
      else if (response) await this.refuse(response);
      return Boolean(response?.ok);
    });
  }

  edit(edit) {
    // The pictures come first, and Python makes the lesson while they are being drawn.
    return this.afterSaving(() => this.post({ ...edit, onlyPictures: true }), async (response) => {
      const [pictures, rest] = [await response.json(), this.request("state")];
      this.on.pictures(pictures, edit.action);
      if (!document.hidden) await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
      const state = await (await rest)?.json();
      if (state) this.adopt(state, state.revision === pictures.revision ? edit.action : null);
    });
  }

  upload(kind, file) {
    const query = () => ({ revision: this.revision, kind, name: file.name });
    const options = { method: "POST", body: file };
    const use = async (response) => this.adopt(await response.json(), "upload");
    return this.afterSaving(() => this.request("upload", query(), options), use);
  }

  download(name) {
    return this.afterSaving(() => this.request(`download/${name}`), async (response) => {
      const href = URL.createObjectURL(await response.blob());
      make("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  }
}
