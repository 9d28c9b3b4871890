// What a mouse, a pen, fingers or a wheel mean over a picture. Points are in screen pixels.

import { distance } from "./boxes.js";

const TAP_SLOP = 6; // a finger that moves less than this has tapped
const WHEEL_DOUBLING = 350; // how far a wheel turns to double the scale
const PINCH_DOUBLING = 80; // likewise for a touchpad's pinch, which comes as a wheel with Ctrl
const LINE_HEIGHT = 32; // for wheels that count in lines

const at = (event) => ({ x: event.clientX, y: event.clientY });
const middle = (a, b) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/**
 * `to` has `move(from, to, factor)`, `tap(point)`, `hover(point)`, and for strokes `begin(point)`,
 * which says whether one has begun, `extend(point)`, `end()` and `cancel()`.
 */
export function listen(picture, to) {
  const pointers = new Map();
  let start = null; // of what may yet be a tap
  let drawing = false;

  function stopDrawing() {
    if (drawing) to.cancel();
    drawing = false;
    start = null;
  }

  picture.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    if (event.isPrimary) pointers.clear();
    picture.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at(event));
    // A second finger shows that the first was no stroke, and the middle button only ever moves.
    if (pointers.size > 1 || event.button === 1) return stopDrawing();
    start = at(event);
    drawing = to.begin(start);
  });

  picture.addEventListener("pointermove", (event) => {
    const [last, now] = [pointers.get(event.pointerId), at(event)];
    if (event.pointerType !== "touch") to.hover(now);
    if (!last) return;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, now);
    if (start && distance(start, now) > TAP_SLOP) start = null;
    if (drawing) to.extend(now);
    else if (!other) to.move(last, now, 1);
    else to.move(middle(last, other), middle(now, other), (distance(now, other) + 1) / (distance(last, other) + 1));
  });

  picture.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const choseAFace = start && to.tap(start);
    if (drawing && !choseAFace) to.end();
    stopDrawing();
  });

  picture.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    stopDrawing();
  });

  picture.addEventListener("pointerleave", () => to.hover(null));

  picture.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      if (drawing) return;
      const unit = event.deltaMode ? LINE_HEIGHT : 1;
      const [across, down, { x, y }] = [unit * event.deltaX, unit * event.deltaY, at(event)];
      const pinching = event.ctrlKey && Math.abs(down) < LINE_HEIGHT;
      if (event.shiftKey) to.move({ x, y }, { x: x - across - down, y }, 1);
      else if (event.altKey) to.move({ x, y }, { x, y: y - down }, 1);
      else to.move({ x, y }, { x: x - across, y }, 2 ** (-down / (pinching ? PINCH_DOUBLING : WHEEL_DOUBLING)));
    },
    { passive: false },
  );
}
