// The toolbar and the panel of faces: what they show of a photo, and what they do to it.

import { around, viewBox } from "./boxes.js";
import { $, check, closeButton, html, list, say, set, svg } from "./dom.js";
import { AUTOMATIC } from "./photo.js";
import { setup } from "./server.js";
import { closeUp, zoom } from "./stage.js";

const ZOOM_STEP = 1.6;
const KINDS = { mask: "Mask or scarf", mark: "Scribble or sticker" };

let photo = null;

const click = {
  undo: () => photo.undo(),
  redo: () => photo.redo(),
  reset: () => photo.change(AUTOMATIC),
  copy: () => photo.copyToAll(),
  whole: () => photo.adjust({ view: photo.bounds }),
  "close-up": () => closeUp(photo.face),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
};
const input = {
  tools: ({ value }) => photo.adjust({ tool: value }),
  panes: ({ value }) => photo.adjust({ pane: value }),
  "brush-size": ({ value }) => photo.adjust({ brushSize: Number(value) }),
  compare: ({ value }) => photo.adjust({ compare: Number(value) }),
  uncertainty: ({ checked }) => photo.adjust({ uncertainty: checked, pane: "result" }),
  restoring: ({ checked }) => photo.change({ restoring: checked }),
  kinds: ({ value, checked }) => photo.tick(value, checked),
  variants: ({ value }) => photo.change({ variant: Number(value) }),
  method: ({ value }) => photo.change({ method: value }),
};
const keys = {
  m: () => photo.adjust({ tool: "move" }),
  b: () => photo.adjust({ tool: "brush" }),
  e: () => photo.adjust({ tool: "eraser" }),
  0: click.whole,
  1: click["close-up"],
  "+": click["zoom-in"],
  "=": click["zoom-in"],
  "-": click["zoom-out"],
};

for (const [id, act] of Object.entries(click)) $(`#${id}`).addEventListener("click", act);
for (const [id, act] of Object.entries(input)) $(`#${id}`).addEventListener("input", (event) => act(event.target));
$("#method").append(...setup.methods.map((name) => html("option", {}, name)));

addEventListener("keydown", (event) => {
  if (!photo || $("#editor").inert || event.altKey) return;
  const key = event.key.toLowerCase();
  const undoing = { z: event.shiftKey ? click.redo : click.undo, y: click.redo };
  const act = event.ctrlKey || event.metaKey ? undoing[key] : event.target.localName !== "select" && keys[key];
  if (!act) return;
  event.preventDefault();
  act();
});

export function showControls(shown) {
  photo = shown;
  list($("#faces"), photo?.faces ?? [], faceButton, updateFaceButton);
  if (!photo) return;
  check("tool", photo.tool);
  check("pane", photo.pane);
  $("#stage").dataset.pane = photo.pane;
  Object.assign($("#brush-size"), { value: photo.brushSize, disabled: photo.tool === "move" });
  $("#compare").value = photo.compare;
  $("#undo").disabled = !photo.past.length;
  $("#redo").disabled = !photo.future.length;
  $("#faces").hidden = $("#copy").hidden = photo.faces.length < 2;
  showChoices(photo.face, photo.edit);
  showProgress();
  showFacts(photo.upload, photo.dropped);
}

function faceButton(face) {
  const radio = html("input", { type: "radio", name: "face", "aria-label": `Face ${face.index}` });
  radio.addEventListener("click", () => closeUp(face));
  const overview = svg("image", { href: photo.overview, preserveAspectRatio: "none", ...photo.bounds });
  const fit = { viewBox: viewBox(around([face.box], 0.1)), preserveAspectRatio: "xMidYMid slice" };
  const thumbnail = svg("svg", fit, overview, svg("image", { preserveAspectRatio: "none" }));
  return html("label", {}, radio, thumbnail, html("span", {}, face.index));
}

function updateFaceButton(button, face) {
  const { patch, note, failed } = face.preview ?? {};
  $("input", button).checked = face === photo.face;
  set(button, { title: note, class: photo.isStale(face) ? "stale" : failed && "failed" });
  set($("image + image", button), { href: patch?.fill, width: 0, ...patch?.box });
}

function showChoices(face, edit) {
  const { kinds = {}, note = "Filling…", failed } = face.preview ?? {};
  say($("#face-name"), `Face ${face.index}`);
  say($("#note"), note);
  set($("#note"), { class: photo.isStale(face) ? "stale" : failed && "problem" });
  $("#restoring").checked = edit.restoring;
  $("#choices").disabled = !edit.restoring;
  $("#method").value = edit.method;
  check("variant", edit.variant);
  $("#taking-off").hidden = !Object.keys(kinds).length;
  list($("#kinds"), Object.keys(kinds), kindTick, (label, kind) => {
    $("input", label).checked = photo.removed(face).includes(kind);
    say($(".hint", label), kinds[kind]);
  });
  list($("#references"), edit.references, referenceRow);
}

function kindTick(kind) {
  const name = KINDS[kind] ?? kind[0].toUpperCase() + kind.slice(1);
  return html("label", { class: "tick" }, html("input", { type: "checkbox", value: kind }), name, html("span", { class: "hint" }));
}

function referenceRow(reference) {
  const remove = () => photo.change({ references: photo.edit.references.filter((each) => each !== reference) });
  const thumbnail = html("img", { src: reference.thumbnail, alt: "" });
  return html("li", {}, thumbnail, html("span", {}, reference.name), closeButton(`Remove ${reference.name}`, remove));
}

function showProgress() {
  const stale = photo.faces.filter((face) => photo.isStale(face));
  const what = stale.length === 1 ? `face ${stale[0].index}` : `${stale.length} faces`;
  set($("#stage"), { "aria-busy": String(stale.length > 0) });
  $("#stale").hidden = !stale.length;
  say($("#stale"), photo.offline ? `Out of date: ${what}` : `Filling ${what}…`);
}

function showFacts({ width, height }, dropped) {
  const patches = photo.faces.map((face) => face.preview?.patch).filter(Boolean);
  $("#uncertainty").checked = photo.uncertainty;
  $("#legend").hidden = !photo.uncertainty;
  say($("#legend"), patches.every((patch) => patch.heat) ? setup.legend : setup.noUncertainty);
  say($("#facts"), `${width} × ${height} pixels`);
  $("#dropped").hidden = !dropped.length;
  say($("#dropped"), `The download is without the original's ${dropped.join(", ")}.`);
}
