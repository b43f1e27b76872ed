// Where the student is in the lesson, and the buttons and keys that move on from there.

const PLAY_PAUSE = 1800; // Milliseconds on each step.
const BARE_STEP = { lines: [], elements: [], arcs: [] };
const FILLED = "#graphs .frame, #lines, #example, #weights, #row, #plotted, #fit-title, #notice";

/**
 * Fill the lesson's markup from a bundle whose `program` is an object, and return the player.
 * Options: onWeights(parameters), onExample(X, Y), onElement(number, view), onPlot(x, y, event),
 * keys(), and `from`, an earlier player to replace, whose rate, zoom and scroll carry over.
 */
function mountLesson(bundle, options = {}) {
  options.from?.destroy();
  return new Player(bundle, options);
}

function setToggle(id, isOn, label) {
  Object.assign(byId(id), { ariaPressed: isOn, textContent: label });
}

class Player {
  constructor({ data, graphs, program }, options) {
    Object.assign(this, { options, place: 0, checked: null, timer: 0, runner: 0 });
    this.listening = new AbortController();
    const { signal } = this.listening;
    const on = (node, type, action) => node.addEventListener(type, action, { signal });
    const steps = [
      { ...BARE_STEP, phase: "start", ...openingWords(data) },
      ...data.steps,
      { ...BARE_STEP, phase: "outcome", title: "One pass is complete" },
    ];
    this.last = steps.length - 1;
    this.model = new Model(data, program);
    this.reported = this.parameters;
    this.route = new Route(steps, data.elements, graphs.neurons?.units ?? []);
    this.practice = new Practice(program, () => this.showAndAsk());
    this.viewport = new Viewport(graphs, data.elements, (...hit) => this.clicked(...hit), on);
    const check = (weight) => this.check(weight);
    this.panel = new Panel(this.model, () => this.show(), check, options, signal);
    this.connect(on);
    setText(byId("objective"), data.objective);

    const { from } = options;
    // A page that acts on single elements needs them in sight.
    const isAllOpen = from?.route.neurons.length ? from.route.isAllOpen : options.onElement;
    if (isAllOpen) this.route.setOpen(this.route.neurons, true);
    if (from) [this.model.rate, this.viewport.zoom] = [from.model.rate, from.viewport.zoom];
    this.showAndFollow();
    if (from) this.viewport.scrollTo(...from.scroll);
  }

  get parameters() {
    return [...this.model.parameters];
  }

  get isRunning() {
    return this.runner !== 0;
  }

  get current() {
    return this.route.stopAt(this.place);
  }

  destroy() {
    if (this.listening.signal.aborted) return;
    this.stop();
    this.listening.abort();
    const [frame] = this.viewport.frames;
    this.scroll = [frame.scrollLeft, frame.scrollTop];
    for (const node of document.querySelectorAll(FILLED)) node.replaceChildren();
  }

  connect(on) {
    const { model, viewport, route } = this;
    const moves = {
      next: () => this.next(),
      back: () => this.goTo(this.checked ? this.place : this.current.first - 1),
      first: () => this.goTo(0),
      last: () => this.goTo(this.last),
      resume: () => this.goTo(this.place),
      play: ({ timer }) => timer || this.play(),
      run: ({ runner }) => runner || this.run(),
      train: () => this.train(),
      shuffle: () => (model.shuffle(), this.show()),
      reset: () => (model.reset(), this.practice.reset(), this.goTo(0)),
      open: () => this.toggle([this.current.neuron].filter(Boolean)),
      "open-all": () => this.toggle(route.neurons),
      unveil: () => byId("practice").click(),
    };
    /** Whatever move the student asks for first stops what is moving by itself. */
    const stopping = (move) => () => {
      const { timer, runner } = this;
      this.stop();
      move({ timer, runner });
    };
    const actions = {
      ...Object.fromEntries(Object.entries(moves).map(([name, move]) => [name, stopping(move)])),
      zoom: () => viewport.toggleWhole(),
      "zoom-in": () => viewport.zoomBy(ZOOM_STEP),
      "zoom-out": () => viewport.zoomBy(1 / ZOOM_STEP),
      swap: () => viewport.swap(),
      widen: () => (document.body.classList.toggle("wide"), this.arrange()),
    };
    for (const button of document.querySelectorAll(":is(main, aside) button[id]")) {
      if (actions[button.id]) on(button, "click", actions[button.id]);
    }
    for (const button of byId("phases").children) {
      const first = route.steps.findIndex(({ phase }) => phase === button.dataset.phase);
      button.disabled = first < 0;
      button.hidden = first < 0 && !model.data.loss;
      on(button, "click", stopping(() => this.goTo(first)));
    }
    const slider = byId("position");
    on(slider, "input", stopping(() => this.goTo(route.stops[slider.value].place)));
    on(byId("practice"), "change", actions.resume);
    on(window, "resize", () => this.arrange());
    on(document, "keydown", (event) => {
      const name = (this.options.keys?.() ?? true) && actionOfKey(event);
      if (!name) return;
      event.preventDefault();
      actions[name]();
    });
  }

  show() {
    const { model, route, practice, checked, current: stop } = this;
    const values = model.walk();
    practice.begin(checked ? BARE_STEP : stop, values);
    // A check shows the whole pass, unless some of it is still to be asked for.
    const known = checked && !practice.isOn ? this.last : stop.place;
    const withheld = checked ? practice.withheldAt(stop, values) : practice.withheld;
    const spell = (at) => {
      if (withheld.includes(at)) return "?";
      return route.foundAt.get(at) > known ? "" : figure(values[at]);
    };
    const lit = checked ? { ...BARE_STEP, phase: "check", elements: checked.elements } : stop;
    const isInside = route.isAllOpen || route.opened.has(route.neuronOf(lit));
    this.showControls(stop, lit.phase);
    this.viewport.use(isInside ? "elements" : "neurons");
    this.viewport.show(lit, spell, model.parameters);
    if (checked) showCheck(checked, model, values);
    else if (stop.place === this.last) showOutcome(stop, model, values, practice);
    else showStep(stop, model, values, practice);
    this.panel.show(spell, practice.isOn && stop.place < this.last);
    if (model.parameters.some((value, slot) => value !== this.reported[slot])) {
      this.reported = this.parameters;
      this.options.onWeights?.(this.parameters);
    }
    return lit;
  }

  showControls(stop, phase) {
    const { route, practice } = this;
    for (const button of byId("phases").children) {
      button.ariaCurrent = button.dataset.phase === phase;
    }
    const again = this.model.data.loss ? "Apply ↻" : "Again ↻";
    let next = stop.place === this.last ? again : "Next →";
    if (practice.current) next = "Show";
    setText(byId("next"), this.checked ? "Return" : next);
    const [number, count] = [route.stops.indexOf(stop), route.stops.length - 1];
    Object.assign(byId("position"), { max: count, value: number });
    setText(byId("count"), `${number} / ${count}`);
    byId("open").hidden = byId("open-all").hidden = !route.neurons.length;
    byId("open").disabled = !stop.neuron;
    setText(byId("open"), route.opened.has(stop.neuron) ? "Close" : "Open");
    setText(byId("open-all"), route.isAllOpen ? "Close all" : "Open all");
    byId("train").disabled = byId("run").disabled = practice.isOn;
    byId("words").ariaLive = this.runner ? "off" : "polite";
  }

  showAndFollow() {
    this.viewport.follow(this.show());
  }

  /** Show, and leave the keyboard where the student needs it next. */
  showAndAsk() {
    const wasAsking = byId("lines").contains(document.activeElement);
    this.showAndFollow();
    const isSliding = document.activeElement === byId("position");
    if (byId("answer") && !isSliding) byId("answer").focus({ preventScroll: true });
    else if (wasAsking) byId("next").focus({ preventScroll: true });
  }

  arrange() {
    this.viewport.arrange();
    // A phone's keyboard resizes the page, and must not lose the answer that is being typed.
    if (document.activeElement.id !== "answer") this.showAndFollow();
  }

  /** In Practice, a jump ahead ends at the first question on the way: later steps give it away. */
  goTo(place) {
    const [values, { first }] = [this.model.walk(), this.current];
    const goal = this.route.stopAt(Math.max(0, Math.min(place, this.last)));
    const barrier = this.route.stops.find((stop) => first <= stop.first && stop.first < goal.first
      && this.practice.unanswered(stop, values).length);
    Object.assign(this, { place: (barrier ?? goal).first, checked: null });
    if (barrier) {
      this.practice.begin(barrier, values);
      this.practice.advice = "Answer this first, or press Show.";
    }
    this.showAndAsk();
  }

  next() {
    if (this.checked) this.goTo(this.place);
    else if (this.practice.current) this.practice.giveUp();
    else if (this.place < this.last) this.goTo(this.current.place + 1);
    else if (!this.model.data.loss || this.model.applyWalk()) {
      this.practice.newPass();
      this.goTo(1);
    } else {
      this.stop();
      this.show();
    }
  }

  /** Open some neurons into their elements, or close them if they are all open. */
  toggle(neurons) {
    this.route.setOpen(neurons, !neurons.every((neuron) => this.route.opened.has(neuron)));
    this.goTo(this.place);
  }

  /** Check a gradient. In Practice it has to be worked out first. */
  check(weight) {
    this.stop();
    const { current, practice, route, model } = this;
    const found = route.foundAt.get(weight.gradient);
    const isWithheld = practice.withheldAt(current, model.walk()).includes(weight.gradient);
    if (practice.isOn && (found > current.place || isWithheld)) this.goTo(found);
    else {
      this.checked = weight;
      this.showAndAsk();
    }
    byId("card").scrollIntoView({ block: "nearest" });
  }

  /** A click opens a neuron, or checks a weight, or goes to an element's step. */
  clicked({ elements, exit }, view) {
    if (this.options.onElement?.(exit, view)) return;
    const held = this.model.data.weights.filter((weight) => weight.elements.includes(exit));
    if (held.length && elements.length === 1) {
      this.check(held[(held.indexOf(this.checked) + 1) % held.length]);
      return;
    }
    this.stop();
    const phase = view === "forward" ? "forward" : "backward";
    const isOwn = (step) => step.phase === phase && elements.includes(step.elements[0]);
    const place = this.route.steps.findIndex(isOwn);
    const neuron = this.route.neuronOf({ elements });
    if (neuron) this.route.setOpen([neuron], true);
    this.goTo(place);
  }

  stop() {
    clearInterval(this.timer);
    cancelAnimationFrame(this.runner);
    this.timer = this.runner = 0;
    setToggle("play", false, "Play");
    setToggle("run", false, "Run");
  }

  play() {
    const advance = () => this.practice.current || this.next();
    setToggle("play", true, "Pause");
    this.timer = setInterval(advance, PLAY_PAUSE);
    advance();
  }

  /** Training shows a whole pass, so Practice has none. */
  train() {
    if (this.practice.isOn || !this.model.data.loss) return;
    this.model.train();
    this.goTo(this.last);
  }

  /** Train for one frame: slowly at first, while the changes are large, and never past 15 ms. */
  run() {
    const { model } = this;
    setToggle("run", true, "Stop");
    this.runner = requestAnimationFrame(() => this.run());
    const [deadline, count] = [performance.now() + 15, Math.min(1 + model.errors.length / 100, 50)];
    for (let done = 1; done <= count && performance.now() < deadline; done++) {
      if (!model.train()) {
        this.stop();
        break;
      }
    }
    if (this.place === this.last && !this.checked) this.show();
    else this.goTo(this.last);
  }
}
