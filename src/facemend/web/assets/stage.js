// The two pictures, which move together. Their SVG units are the full-size photo's pixels.

import { centre, cut, distance, holds, viewBox } from "./boxes.js";
import { $, list, say, set, svg } from "./dom.js";
import { listen } from "./gestures.js";
import { Viewport } from "./viewport.js";

const SETTLE_MS = 120; // how long a view rests before its detail is fetched
const NUMBER_SIZES = [11, 20]; // of a face's number, on the screen: least and most
const ARROW_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const pictures = [...document.querySelectorAll(".picture")];
let photo = null;
let drawing = null; // the stroke under way, and the face that it is for
let detail = {}; // the sharper picture that lies over the overview, and what was last asked for

/** A narrow screen shows one picture at a time. */
const onShow = () => pictures.find((picture) => picture.getBoundingClientRect().width);

const viewport = (picture = onShow()) => new Viewport(picture.getBoundingClientRect(), photo.bounds, photo.view);

export function closeUp(face) {
  photo.adjust({ chosen: face.index, view: photo.closeUpOf(face) });
}

export function zoom(factor) {
  const now = viewport();
  photo.adjust({ view: now.moved(centre(now.screen), centre(now.screen), factor) });
}

function faceAt(point) {
  const under = photo.faces.filter((face) => holds(face.box, point));
  if (photo.tool !== "move" && under.includes(photo.face)) return photo.face;
  return under.sort((a, b) => distance(centre(a.box), point) - distance(centre(b.box), point))[0];
}

function handlers(picture) {
  const toPhoto = (point) => viewport(picture).toPhoto(point);
  const extend = (point) => {
    const { x, y } = toPhoto(point);
    drawing?.stroke.points.push([x, y]);
    showStrokes();
  };
  return {
    extend,
    move: (from, to, factor) => photo.adjust({ view: viewport(picture).moved(from, to, factor) }),
    tap(point) {
      const face = faceAt(toPhoto(point));
      if (!face || face === photo.face) return false;
      photo.adjust({ chosen: face.index });
      return true;
    },
    hover(point) {
      const { x, y } = point ? toPhoto(point) : {};
      const r = point && photo.tool !== "move" ? photo.brushSize / 2 / viewport(picture).scale : 0;
      for (const each of pictures) set($(".tip", each), { cx: x, cy: y, r });
    },
    begin(point) {
      if (photo.tool === "move") return false;
      const { box, scale } = viewport(picture);
      const stroke = { points: [], width: photo.brushSize / scale, erases: photo.tool === "eraser" };
      drawing = { index: photo.chosen, stroke: { ...stroke, within: cut(box, photo.bounds) } };
      extend(point);
      return true;
    },
    end() {
      if (!drawing) return;
      const { index, stroke } = drawing;
      drawing = null;
      photo.change({ restoring: true, strokes: [...photo.edits[index].strokes, stroke] }, index);
    },
    cancel() {
      drawing = null;
      showStrokes();
    },
  };
}

for (const picture of pictures) {
  const to = handlers(picture);
  listen(picture, to);
  picture.addEventListener("keydown", (event) => {
    const [x, y] = ARROWS[event.key] ?? [];
    if (x !== undefined) to.move({ x: 0, y: 0 }, { x: x * ARROW_STEP, y: y * ARROW_STEP }, 1);
  });
}
new ResizeObserver(() => showStage(photo)).observe($("#stage"));

/** Show `shown`. With null the pictures are emptied. */
export function showStage(shown) {
  if (shown !== photo) {
    drawing = null;
    showDetail({});
  }
  photo = shown;
  for (const picture of pictures) set($(".overview", picture), { href: photo?.overview, ...photo?.bounds });
  if (!photo || !onShow()) return;
  arrangePanes(photo.firstView);
  const { box, scale } = viewport();
  for (const picture of pictures) set(picture, { viewBox: viewBox(box), "data-tool": photo.tool });
  say($("#scale"), `${Math.round(100 * scale)}%`);
  showPatches("#tints", "tint");
  showPatches("#fills", "fill");
  showPatches("#heats", photo.uncertainty && "heat");
  showBoxes(scale);
  showDivider(cut(box, photo.bounds));
  showStrokes();
  wantDetail(cut(box, photo.bounds), scale * devicePixelRatio);
}

/** Side by side or one above the other, whichever shows `box` larger. */
function arrangePanes(box) {
  const { width, height } = $("#stage").getBoundingClientRect();
  $("#stage").classList.toggle("stacked", height / box.height > width / box.width);
}

function showPatches(group, layer) {
  const faces = photo.faces.filter((face) => face.preview?.patch?.[layer]).reverse(); // the largest on top
  const update = (image, face) => {
    const patch = face.preview.patch;
    set(image, { ...patch.box, href: patch[layer], "data-face": face.index, class: photo.isStale(face) && "stale" });
  };
  list($(group), faces, () => svg("image", { preserveAspectRatio: "none" }), update);
}

/** Each number lies inside its own face's box, where it can cover nobody else. */
function showBoxes(scale) {
  const create = (face) =>
    svg("g", {}, svg("rect", { class: "outline", ...face.box }), svg("rect", { class: "tag" }), svg("text", {}, face.index));
  list($("#boxes"), photo.faces, create, (group, face) => {
    const [least, most] = NUMBER_SIZES;
    const { x, y, width, height } = face.box;
    const side = Math.min(Math.max(width / 4, least / scale), most / scale, width, height);
    set(group, { class: face === photo.face && "chosen" });
    set($(".tag", group), { x, y, width: side, height: side });
    set($("text", group), { x: x + side / 2, y: y + side / 2, "font-size": 0.7 * side });
  });
}

function showDivider({ x, y, width, height }) {
  const left = x + (width * photo.compare) / 100;
  set($("#after rect"), { x: left, y, width, height });
  set($("#divider"), { x1: left, x2: left, y1: y, y2: photo.compare ? y + height : y });
}

/** The strokes that no preview has caught up with. */
function showStrokes() {
  const waiting = photo.faces.flatMap((face) =>
    photo.edits[face.index].strokes.filter((stroke) => !face.preview?.edit.strokes.includes(stroke)),
  );
  const strokes = drawing ? [...waiting, drawing.stroke] : waiting;
  const create = (stroke) => svg("polyline", { class: stroke.erases && "erases", "stroke-width": stroke.width });
  const update = (line, { points }) => set(line, { points: [points[0], ...points].join(" ") });
  for (const picture of pictures) list($(".strokes", picture), strokes, create, update);
}

function wantDetail(box, scale) {
  const side = Math.min(scale, 1) * Math.max(box.width, box.height);
  const wanted = `${viewBox(box)} ${side}`;
  if (wanted === detail.wanted || Math.min(scale, 1) <= photo.overviewScale) return;
  clearTimeout(detail.timer);
  const mine = Object.assign(detail, { wanted });
  mine.timer = setTimeout(async () => {
    const href = await photo.upload.picture(box, side).catch(() => null); // the overview will do
    if (href && detail === mine && mine.wanted === wanted) showDetail({ wanted, href, box });
    else URL.revokeObjectURL(href);
  }, SETTLE_MS);
}

function showDetail(next) {
  clearTimeout(detail.timer);
  URL.revokeObjectURL(detail.href);
  detail = next;
  for (const picture of pictures) set($(".detail", picture), { href: next.href, width: 0, ...next.box });
}
