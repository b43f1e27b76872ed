// Dragging a new element from the palette, and a new wire from an element.

const DRAG_START = 7; // Pixels that a pointer moves before a press becomes a drag.

/** Follow a press. `move` gets each event of the drag, and `drop` the node under its end. */
function followDrag(press, { move, drop }) {
  if (press.button || !press.isPrimary) return;
  const listening = new AbortController();
  const listen = (type, handle) => addEventListener(type, handle, { signal: listening.signal });
  const under = ({ clientX, clientY }) => document.elementFromPoint(clientX, clientY);
  let [isDragging, target] = [false, null];
  const aim = (node) => {
    target?.classList.remove("aimed");
    (target = node?.closest("#board .part"))?.classList.add("aimed");
  };
  const end = () => {
    listening.abort();
    aim(null);
    byId("new-wire").style.display = byId("carried").style.display = "";
  };
  listen("pointermove", (event) => {
    const distance = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
    if (!(isDragging ||= distance > DRAG_START)) return;
    move(event);
    aim(under(event));
  });
  listen("pointerup", (event) => {
    end();
    if (!isDragging) return;
    // The click that ends a drag must not select or add anything.
    const swallow = (click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    drop(under(event));
  });
  listen("pointercancel", end);
  listen("keydown", ({ key }) => key === "Escape" && end());
}

function dragFromPalette(press, item) {
  followDrag(press, {
    move({ clientX, clientY }) {
      byId("carried").textContent = item.label;
      const place = { left: `${clientX}px`, top: `${clientY}px` };
      Object.assign(byId("carried").style, place, { display: "block" });
    },
    drop: (node) => node?.closest("#board") && addFromPalette(item, partAt(node)),
  });
}

function dragFromElement(press) {
  const [start] = partAt(press.target).names ?? [];
  if (start === undefined) return;
  const { x, y } = centreOf(press.target.closest(".part"));
  const isDual = byId("dual-sheet").contains(press.target);
  followDrag(press, {
    move({ clientX, clientY }) {
      byId("new-wire").style.display = "block";
      byId("new-wire").firstElementChild.setAttribute("d", `M${x},${y} L${clientX},${clientY}`);
    },
    drop(node) {
      const part = partAt(node);
      if (part.names?.[0] === start) bench.pick(part);
      // An arrow drawn in the dual graph is a wire that runs the other way.
      else if (isDual && part.names) bench.wire(part.names[0], { names: [start] });
      else bench.wire(start, part);
    },
  });
}
