// The part of a photo that a pane shows. `photo.view` is a box that the pane fits and centres.

import { centre, centredOn } from "./boxes.js";

const MAX_SCALE = 16; // screen pixels to one of the photo's

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  /** `screen` is the pane's DOMRect. The view is kept to the photo, and to scales of some use. */
  constructor(screen, bounds, view) {
    const fitting = (box) => Math.min(screen.width / box.width, screen.height / box.height);
    this.screen = screen;
    this.limits = [fitting(bounds), Math.max(MAX_SCALE, fitting(bounds))];
    this.scale = clamp(fitting(view), ...this.limits);
    const [width, height] = [screen.width / this.scale, screen.height / this.scale];
    // The whole photo is centred. From twice that scale, even its edge can come to the middle.
    const freedom = Math.min(1, 2 * (1 - this.limits[0] / this.scale));
    const inside = (middle, whole) => clamp(middle, (whole / 2) * (1 - freedom), (whole / 2) * (1 + freedom));
    const { x, y } = centre(view);
    this.box = centredOn({ x: inside(x, bounds.width), y: inside(y, bounds.height) }, width, height);
  }

  toPhoto({ x, y }) {
    return { x: this.box.x + (x - this.screen.x) / this.scale, y: this.box.y + (y - this.screen.y) / this.scale };
  }

  /** The view in which what is now at `from` on the screen lies at `to`, and is `factor` times as large. */
  moved(from, to, factor) {
    const held = this.toPhoto(from);
    const scale = clamp(this.scale * factor, ...this.limits);
    return {
      x: held.x - (to.x - this.screen.x) / scale,
      y: held.y - (to.y - this.screen.y) / scale,
      width: this.screen.width / scale,
      height: this.screen.height / scale,
    };
  }
}
