// A small map of the whole graph, with the step and the part in sight. A press goes there.

class Overview {
  constructor(viewport, on) {
    Object.assign(this, { viewport, canvas: byId("overview"), wires: new Map() });
    const go = ({ buttons, offsetX, offsetY }) => {
      if (buttons !== 1) return;
      const { scale, left, top } = this.placement();
      viewport.centreOn((offsetX - left) / scale, (offsetY - top) / scale);
    };
    for (const type of ["pointerdown", "pointermove"]) on(this.canvas, type, go);
  }

  placement() {
    const [{ clientWidth, clientHeight }, { size }] = [this.canvas, this.viewport.pictures[0]];
    const scale = Math.min(clientWidth / size.width, clientHeight / size.height);
    const left = (clientWidth - scale * size.width) / 2;
    return { scale, left, top: (clientHeight - scale * size.height) / 2 };
  }

  draw() {
    const { canvas, viewport } = this;
    const [picture, frame] = [viewport.pictures[viewport.leader], viewport.frames[viewport.leader]];
    if (canvas.hidden || !picture?.lit) return;
    const { scale, left, top } = this.placement();
    const { width, height } = picture.size;
    const pen = freshPen(canvas);
    pen.transform(scale, 0, 0, scale, left, top);
    const sight = [frame.scrollLeft, frame.scrollTop, frame.clientWidth, frame.clientHeight]
      .map((pixels, k) => Math.min(pixels / viewport.scale, k % 2 ? height : width));
    Object.assign(pen, { fillStyle: "#dcebf8", strokeStyle: COLOURS.signal, lineWidth: 1 / scale });
    pen.fillRect(...sight);
    pen.strokeRect(...sight);

    pen.translate(picture.origin.e, picture.origin.f);
    if (!this.wires.has(picture)) {
      const courses = picture.arcs.map((arc) => arc.getAttribute("d"));
      this.wires.set(picture, new Path2D(courses.join("")));
    }
    Object.assign(pen, { strokeStyle: "#aab3bf", lineWidth: 0.5 / scale });
    pen.fillStyle = COLOURS.muted;
    pen.stroke(this.wires.get(picture));
    for (const { box } of picture.marks) pen.fillRect(box.x, box.y, box.width, box.height);
    pen.fillStyle = COLOURS.dual;
    const more = 2 / scale;
    for (const box of picture.lit) {
      pen.fillRect(box.x - more, box.y - more, box.width + 2 * more, box.height + 2 * more);
    }
  }
}
