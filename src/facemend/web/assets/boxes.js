// Boxes are { x, y, width, height }, in the full-size photo's pixels.

export const centre = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const holds = (box, { x, y }) =>
  x >= box.x && y >= box.y && x <= box.x + box.width && y <= box.y + box.height;

export const centredOn = ({ x, y }, width, height) => ({ x: x - width / 2, y: y - height / 2, width, height });

const between = (x, y, right, bottom) => ({ x, y, width: right - x, height: bottom - y });

/** The box around `boxes`, with a margin that is a share of the largest one's size. */
export function around(boxes, share) {
  const margin = share * Math.max(...boxes.flatMap((box) => [box.width, box.height]));
  return between(
    Math.min(...boxes.map((box) => box.x)) - margin,
    Math.min(...boxes.map((box) => box.y)) - margin,
    Math.max(...boxes.map((box) => box.x + box.width)) + margin,
    Math.max(...boxes.map((box) => box.y + box.height)) + margin,
  );
}

/** The whole pixels of `bounds` that `box` touches. */
export const cut = (box, bounds) =>
  between(
    Math.max(Math.floor(box.x), bounds.x),
    Math.max(Math.floor(box.y), bounds.y),
    Math.min(Math.ceil(box.x + box.width), bounds.x + bounds.width),
    Math.min(Math.ceil(box.y + box.height), bounds.y + bounds.height),
  );

export const viewBox = (box) => `${box.x} ${box.y} ${box.width} ${box.height}`;
