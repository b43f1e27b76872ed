// Where the student is in the lesson, and the buttons and keys that move on from there.

const PLAY_PAUSE = 1800; // Milliseconds on each step.
const bare = { lines: [], elements: [], arcs: [] };

/**
 * Fill the lesson's markup from a bundle whose `program` is an object, and return the player.
 * Options: onWeights(parameters), onExample(X, Y), onElement(number, view), onPlot(x, y, event),
 * keys(), and `from`, an earlier player to replace, whose rate, zoom and scroll carry over.
 */
function mountLesson({ data, graphs, program }, options = {}) {
  options.from?.destroy();
  const listening = new AbortController();
  const { signal } = listening;
  const on = (node, type, action) => node.addEventListener(type, action, { signal });
  const steps = [
    {
      ...bare,
      phase: "start",
      title: "How does each weight change the error?",
      sentence: "Signals flow through the forward graph to an answer. The error then flows back "
        + "through the dual graph, which is the same network with its arrows reversed, and leaves "
        + "every weight its gradient. Press Next or the → key to follow one number at a time. "
        + "You can change any number in the panel as you go, or tick Practice to work them out.",
    },
    ...data.steps,
    { ...bare, phase: "outcome", title: "One pass is complete" },
  ];
  const last = steps.length - 1;

  // The step at which each number is found. Weights and targets are known from the start.
  const foundAt = new Map();
  steps.forEach(({ lines }, place) => {
    for (const { result } of lines) if (!foundAt.has(result.at)) foundAt.set(result.at, place);
  });
  data.elements.forEach(({ dual }, number) => {
    const isOwn = ({ phase, elements }) => phase === "backward" && elements.includes(number);
    if (!foundAt.has(dual)) foundAt.set(dual, steps.findIndex(isOwn));
  });

  const state = { place: 0, checked: null, player: 0, runner: 0, zoom: options.from?.zoom ?? null, isZoomed: false };
  const model = new Model(data, program);
  if (options.from) model.rate = options.from.model.rate;
  const practice = new Practice(showAndAsk);
  const views = ["forward", "dual"].map((view) =>
    new GraphView(view, graphs[view], data.elements, elementClicked));
  const panel = new Panel(model, show, check, options, signal);
  let reported = [...model.parameters];

  function show() {
    const { place, checked } = state;
    const [step, values] = [steps[place], model.walk()];
    const spell = (at) => {
      if (practice.open.includes(at)) return "?";
      return foundAt.get(at) > place && !checked ? "" : figure(values[at]);
    };
    if (checked) showCheck(checked, model, values);
    else if (place === last) showOutcome(step, model, values);
    else showStep(step, model, values, practice);
    const lit = checked ? { ...bare, phase: "check", elements: checked.elements } : step;
    for (const view of views) view.show(lit, spell);
    panel.show(spell, byId("practice").checked && !Number.isFinite(typedNumber(spell(data.error))));

    for (const button of byId("phases").children) {
      button.ariaCurrent = button.dataset.phase === lit.phase;
    }
    let next = place === last ? "Apply ↻" : "Next →";
    if (practice.open.length) next = "Show";
    byId("next").textContent = checked ? "Return" : next;
    byId("position").value = place;
    byId("count").textContent = `${place} / ${last}`;
    byId("words").ariaLive = state.runner ? "off" : "polite";
    if (model.parameters.some((value, slot) => value !== reported[slot])) {
      options.onWeights?.((reported = [...model.parameters]));
    }
    return lit;
  }

  function showAndFollow() {
    const { elements } = show();
    if (elements.length) for (const view of views) view.follow(elements[0]);
  }

  /** Show, and leave the keyboard where the student needs it next. */
  function showAndAsk() {
    const wasAsking = byId("lines").contains(document.activeElement);
    showAndFollow();
    const isSliding = document.activeElement === byId("position");
    if (byId("answer") && !isSliding) byId("answer").focus({ preventScroll: true });
    else if (wasAsking) byId("next").focus({ preventScroll: true });
  }

  function goTo(place) {
    Object.assign(state, { place: Math.max(0, Math.min(place, last)), checked: null });
    practice.begin(byId("practice").checked ? steps[state.place].lines : []);
    showAndAsk();
  }

  function next() {
    if (state.checked) goTo(state.place);
    else if (practice.open.length) practice.close(false);
    else if (state.place < last) goTo(state.place + 1);
    else if (model.applyWalk()) goTo(1);
    else {
      stop();
      show();
    }
  }

  const back = () => goTo(state.place - !state.checked);

  function check(weight) {
    stop();
    state.checked = weight;
    practice.begin([]);
    showAndAsk();
    byId("card").scrollIntoView({ block: "nearest" });
  }

  /** A click on a weight checks it, or the element's next one. Any other goes to its step. */
  function elementClicked(number, view) {
    if (options.onElement?.(number, view)) return undefined;
    const held = data.weights.filter(({ elements }) => elements.includes(number));
    if (held.length) return check(held[(held.indexOf(state.checked) + 1) % held.length]);
    const phase = view === "forward" ? "forward" : "backward";
    stop();
    return goTo(steps.findIndex((step) => step.phase === phase && step.elements.includes(number)));
  }

  function setToggle(id, isOn, label) {
    Object.assign(byId(id), { ariaPressed: isOn, textContent: label });
  }

  function stop() {
    clearInterval(state.player);
    cancelAnimationFrame(state.runner);
    state.player = state.runner = 0;
    setToggle("play", false, "Play");
    setToggle("run", false, "Run");
  }

  function play() {
    setToggle("play", true, "Pause");
    state.player = setInterval(() => practice.open.length || next(), PLAY_PAUSE);
    if (!practice.open.length) next();
  }

  /** Train for one frame: slowly at first, while the changes are large, and never past 15 ms. */
  function run() {
    setToggle("run", true, "Stop");
    state.runner = requestAnimationFrame(run);
    const [deadline, count] = [performance.now() + 15, Math.min(1 + model.errors.length / 100, 50)];
    for (let done = 1; done <= count && performance.now() < deadline; done++) {
      if (!model.train()) {
        stop();
        break;
      }
    }
    if (state.place === last && !state.checked) show();
    else goTo(last);
  }

  /** Whatever the student asks for first stops what is moving by itself. */
  const stopping = (action) => () => {
    const before = { ...state };
    stop();
    action(before);
  };
  const actions = {
    next,
    back,
    play: ({ player }) => player || play(),
    run: ({ runner }) => runner || run(),
    train: () => (model.train(), goTo(last)),
    shuffle: () => (model.shuffle(), show()),
    reset: () => (model.reset(), show()),
  };
  for (const [id, action] of Object.entries(actions)) on(byId(id), "click", stopping(action));
  for (const button of byId("phases").children) {
    const first = steps.findIndex(({ phase }) => phase === button.dataset.phase);
    button.disabled = first < 0;
    on(button, "click", stopping(() => goTo(first)));
  }
  byId("position").max = last;
  on(byId("position"), "input", stopping(() => goTo(byId("position").valueAsNumber)));
  on(byId("practice"), "change", stopping(() => goTo(state.place)));
  on(byId("zoom"), "click", () => {
    state.zoom = !state.isZoomed;
    arrange();
  });
  on(byId("widen"), "click", () => {
    byId("widen").textContent = document.body.classList.toggle("wide") ? "Show panel" : "Hide panel";
    arrange();
  });

  const keys = {
    ArrowRight: next,
    ArrowLeft: back,
    PageDown: next, // A presenter's remote sends these two.
    PageUp: back,
    Home: () => goTo(0),
    End: () => goTo(last),
    Escape: () => goTo(state.place),
    p: actions.play,
    t: actions.train,
  };
  on(document, "keydown", (event) => {
    if (options.keys && !options.keys()) return;
    const { target, key } = event;
    if (key === "Escape") target.blur();
    const isEditing = target.matches("select, input:not([type=checkbox])")
      && !(target.id === "answer" && !target.value && key.length > 1);
    if (isEditing || event.altKey || event.ctrlKey || event.metaKey || !keys[key]) return;
    event.preventDefault();
    stopping(keys[key])();
  });

  function arrange() {
    state.isZoomed = arrangeGraphs(views, state.zoom);
    // A phone's keyboard resizes the page, and must not lose the answer that is being typed.
    if (document.activeElement.id !== "answer") showAndFollow();
  }
  on(window, "resize", arrange);
  arrange();
  return {
    model,
    panel,
    stop,
    goTo,
    arrange,
    get parameters() { return [...model.parameters]; },
    get isRunning() { return state.runner !== 0; },
    get zoom() { return state.zoom; },
    destroy() {
      if (signal.aborted) return;
      stop();
      listening.abort();
      const filled = ".frame, #lines, #example, #weights, #row, #plotted";
      for (const node of document.querySelectorAll(filled)) node.replaceChildren();
    },
  };
}
