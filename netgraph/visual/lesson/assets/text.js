// Numbers as text, and text as page elements. Names are only ever set as text, never as markup.

const MOST_TERMS = 5;
const byId = (id) => document.getElementById(id);

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Touch a node only if its text changes, which spares the browser a new layout. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const rounded = (value, digits) => Number(value.toPrecision(digits));

/** Write a number to so many significant digits, dropping trailing zeros only if it is exact. */
function figure(value, digits = 4) {
  if (Number.isNaN(value)) return "NaN";
  const size = Math.abs(rounded(value, digits));
  const isPlain = size === 0 || (size >= 1e-4 && size < 10 ** Math.max(digits, 6));
  const isExact = Math.abs(size - Math.abs(value)) <= 1e-14 * size;
  let text = size === Infinity ? "∞" : size.toExponential(isExact ? undefined : digits - 1);
  if (isPlain) text = isExact || size >= 10 ** digits ? String(size) : size.toPrecision(digits);
  return ((value < 0 ? "-" : "") + text).replace("e+", "e").replaceAll("-", "−");
}

/** Read what a student typed. It may have a decimal comma, or a minus sign copied from the page. */
function typedNumber(text) {
  return text.trim() ? Number(text.replaceAll("−", "-").replace(",", ".")) : NaN;
}

const coloured = (kind, text) => make("span", { className: kind }, text);

/** A rule's result, where `read(at)` gives each number. A quantity may have a rule of its own. */
function outcomeOf(rule, read, program) {
  const given = rule.given.map(({ rule: own, at }) =>
    (own ? outcomeOf(own, read, program) : read(at)));
  return program.rules[rule.function](given)[0];
}

/** A rule without its special cases, such as x = 0, unless these numbers are one of them. */
function plainest(rule, values, program) {
  const outcome = (form) => outcomeOf(form, (at) => values[at], program);
  return rule?.usual && outcome(rule.usual) === outcome(rule) ? rule.usual : rule;
}

/** The fewest digits, from four, with which a rule's numbers really give its result. */
function digitsFor(rule, values, result, program) {
  for (let digits = 4; digits < 17; digits++) {
    const outcome = outcomeOf(rule, (at) => rounded(values[at], digits), program);
    if (!(Math.abs(outcome - result) > 1e-3 * Math.abs(result))) return digits;
  }
  return 4;
}

const isSum = ({ parts }) => parts.every((text, k) => k % 2 || /^( \+ (… \+ )?)?$/.test(text));

/** A long sum as a teacher writes it: its first term, dots, and its last two. */
function abridged(rule) {
  const { parts } = rule;
  const isLong = isSum(rule) && (parts.length - 1) / 2 > MOST_TERMS;
  return isLong ? { ...rule, parts: [...parts.slice(0, 2), " + … + ", ...parts.slice(-4)] } : rule;
}

/** Lay out a rule. `spell` gives the text of a quantity; ⟪ and ⟫ enclose an exponent. */
function ruleNode(rule, spell, isFirst = true) {
  const open = [make("span")];
  rule.parts.forEach((part, place) => {
    if (typeof part === "number") {
      let quantity = rule.given[part];
      while (quantity.rule && !isWorked(quantity) && quantity.rule.parts.length > 1) {
        quantity = quantity.rule.given[quantity.rule.parts[1]];
      }
      if (quantity.rule) {
        const isBare = isSum(rule);
        const inner = ruleNode(quantity.rule, spell, !isBare || (isFirst && place === 1));
        open.at(-1).append(...(isBare ? [inner] : ["(", inner, ")"]));
        return;
      }
      const text = spell(quantity);
      const isBase = rule.parts[place + 1].startsWith("⟪");
      const opens = isFirst && place === 1 && !rule.parts[0];
      const leads = opens || /(\(|⟪|, )$/.test(rule.parts[place - 1]);
      const needsBrackets = text.startsWith("−") ? isBase || !leads : isBase && /\de/.test(text);
      const isPhrase = text.includes(" ") && rule.parts.length > 3;
      open.at(-1).append(coloured(quantity.kind, needsBrackets || isPhrase ? `(${text})` : text));
      return;
    }
    for (const piece of part.split(/([⟪⟫])/)) {
      if (piece === "⟪") open.push(open.at(-1).appendChild(make("sup")));
      else if (piece === "⟫") open.pop();
      else open.at(-1).append(piece);
    }
  });
  return open[0];
}
