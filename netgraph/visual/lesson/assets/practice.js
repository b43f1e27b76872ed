// Practice: the questions of a pass, and the score. Each question counts once, by its first answer.

const TOLERANCE = 0.01;

class Practice {
  constructor(program, onChange) {
    Object.assign(this, { program, onChange });
    this.reset();
  }

  reset() {
    Object.assign(this, { asked: 0, right: 0, draft: "" });
    this.newPass();
  }

  newPass() {
    this.records = new Map();
  }

  get isOn() {
    return byId("practice").checked;
  }

  get score() {
    return `${this.right} of ${this.asked} at the first try`;
  }

  /** What has happened to a question. An edit that changes its answer makes it a new one. */
  record(at, values) {
    const key = `${at} ${values[at]}`;
    if (!this.records.has(key)) this.records.set(key, {});
    return this.records.get(key);
  }

  /** The numbers of a stop that are still to be asked for. One that is not finite never is. */
  unanswered({ lines }, values) {
    return lines.filter((line) => this.isOn && isWorked(line)).map(({ result }) => result.at)
      .filter((at) => Number.isFinite(values[at]) && !this.record(at, values).isSettled);
  }

  begin(stop, values) {
    const before = this.current;
    this.withheld = this.withheldAt(stop, values);
    this.current = this.withheld.length ? this.record(this.withheld[0], values) : null;
    if (this.current !== before) Object.assign(this, { draft: "", advice: "" });
  }

  /** A stop's question, and the lines after it, which may only pass its answer on. */
  withheldAt(stop, values) {
    const [asked] = this.unanswered(stop, values);
    const places = stop.lines.map(({ result }) => result.at);
    return asked === undefined ? [] : places.slice(places.indexOf(asked));
  }

  count(isRight) {
    if (this.current.isCounted) return;
    this.current.isCounted = true;
    this.asked += 1;
    this.right += isRight;
  }

  giveUp() {
    this.count(false);
    this.current.isSettled = true;
    this.onChange();
  }

  /** Correct work is right, from the exact numbers or from those shown, however they round. */
  answer({ result }, rule, values) {
    const answer = typedNumber(this.draft);
    const fair = [4, 5, 6, digitsFor(rule, values, values[result.at], this.program)]
      .map((digits) => outcomeOf(rule, (at) => rounded(values[at], digits), this.program));
    const isFair = (guess) => [values[result.at], ...fair.filter(Number.isFinite)]
      .some((value) => Math.abs(guess - value) <= TOLERANCE * Math.abs(value) + 1e-15);
    if (Number.isNaN(answer)) this.advice = "Type a number.";
    else {
      const isRight = isFair(answer);
      this.count(isRight);
      Object.assign(this.current, { isSettled: isRight, isHinted: true });
      if (isRight) this.current.verdict = `✓ Right: ${this.score}`;
      this.advice = isFair(-answer) ? "Check the sign." : "Not yet. Try again.";
    }
    this.onChange();
  }

  question(line, rule, values) {
    const check = () => this.answer(line, rule, values);
    const box = make("input", {
      type: "text",
      id: "answer",
      autocomplete: "off",
      placeholder: "?",
      value: this.draft,
      ariaLabel: line.result.symbol,
      ariaInvalid: Boolean(this.advice),
      oninput: () => (this.draft = box.value),
      onkeydown(event) {
        if (event.key !== "Enter") return;
        event.preventDefault(); // Or the same stroke would press Next, which gets the focus.
        check();
      },
    });
    const hint = () => {
      this.current.isHinted = true;
      this.onChange();
    };
    return stage(
      box,
      make("button", { id: "check", onclick: check }, "Check"),
      make("button", { id: "hint", onclick: hint, hidden: this.current.isHinted }, "Hint"),
      make("span", { className: "verdict" }, this.advice),
    );
  }
}
