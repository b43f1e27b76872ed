// Which key presses belong to the lesson, and which to the control that has the focus.

const KEYS = {
  ArrowRight: "next",
  ArrowLeft: "back",
  PageDown: "next", // A presenter's remote sends these two.
  PageUp: "back",
  Home: "first",
  End: "last",
  Escape: "resume",
  p: "play",
  t: "train",
  o: "open",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "zoom",
};

/** The name of the action that a key press asks for, if any. */
function actionOfKey({ target, key, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return undefined;
  const isCharacter = key.length === 1;
  const isTyping = target.matches("textarea, input:not([type=checkbox], [type=range])");
  if (key === "Escape" && (isTyping || target.matches("select"))) {
    target.blur();
    return undefined;
  }
  // An empty answer has no text to move through, so the arrows go on stepping.
  const isUnanswered = target.id === "answer" && !target.value && !isCharacter;
  if (isTyping && !isUnanswered && !key.startsWith("Page")) return undefined;
  return KEYS[isCharacter ? key.toLowerCase() : key];
}
