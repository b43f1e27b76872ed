// Why a dual signal or a gradient is 0, or nearly so, with the numbers as they are now.

/** The reason for each number that has faded, by its place. It is empty if no error came at all. */
function fadedNumbers({ fading }, values) {
  const reasons = new Map();
  for (const { at, sources, why, limit } of fading) {
    if (reasons.has(at)) continue;
    const isStopped = Math.abs(values[at]) <= limit * Math.abs(values[sources[0]]);
    const hasOwnReason = why && isStopped && values[sources[0]] !== 0;
    if (hasOwnReason) reasons.set(at, why);
    else if (sources.every((source) => reasons.has(source))) {
      reasons.set(at, sources.map((source) => reasons.get(source)).find(Boolean) ?? "");
    }
  }
  return reasons;
}

/** A sentence on why some of these numbers have faded, or nothing. */
function whyFaded(data, values, places) {
  const reasons = fadedNumbers(data, values);
  return places.map((at) => reasons.get(at)).find(Boolean) ?? "";
}

/** The same for a whole pass, if at least half of its gradients are 0. */
function whyNoGradients(data, values) {
  const zeros = data.weights.map(({ gradient }) => gradient).filter((at) => values[at] === 0);
  const why = 2 * zeros.length >= data.weights.length && whyFaded(data, values, zeros);
  return why ? `${zeros.length} of ${data.weights.length} gradients are 0. ${why}` : "";
}
