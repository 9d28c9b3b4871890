// Opening, closing and saving photos. Each keeps its own work, so opening one never costs another.

import { showControls } from "./controls.js";
import { $, closeButton, html, list, say, set } from "./dom.js";
import { Photo } from "./photo.js";
import { Problem } from "./server.js";
import { showStage } from "./stage.js";

const SAVING_MS = 60_000; // how long the browser has to take a download from memory

let photos = [];
let current = null;
let opening = Promise.resolve();
const reading = []; // the files on their way to the server, and whether each holds up the editor

function render() {
  document.body.classList.toggle("has-photo", current !== null);
  // No click may land on a photo that is about to be replaced, or on the one that replaces it.
  $("#editor").inert = reading.some((each) => each.replaces);
  $("#opening").hidden = !reading.length;
  say($("#opening"), reading.length ? `Opening ${reading[0].file.name}…` : "");
  $("#offline").hidden = !current?.offline;
  say($("#offline"), current?.offline ?? "");
  list($("#photos"), photos, photoTab, (tab, photo) => set(tab.firstChild, { "aria-current": photo === current }));
  showControls(current);
  showStage(current);
}

function photoTab(photo) {
  const { name } = photo.upload;
  const button = html("button", { class: "quiet", title: name }, html("img", { src: photo.overview, alt: "" }), html("span", {}, name));
  button.addEventListener("click", () => show(photo));
  return html("div", {}, button, closeButton(`Close ${name}`, () => close(photo)));
}

function show(photo) {
  if (photo !== current) current?.hide();
  current = photo;
  photo?.show();
  render();
}

function close(photo) {
  if (photo.unsaved && !confirm(`Close ${photo.upload.name}? Your corrections have not been downloaded.`)) return;
  photos = photos.filter((each) => each !== photo);
  show(photo === current ? (photos.at(-1) ?? null) : current);
  photo.close();
}

function report(error, lead = "") {
  if (!(error instanceof Problem)) reportError(error);
  const text = error instanceof Problem ? error.message : "The page failed. Your work is kept: try again.";
  const message = html("p", { class: "message problem" }, html("span", {}, lead + text));
  message.append(closeButton("Dismiss", () => message.remove()));
  $("#problems").append(message);
}

/** Say that `entry.file` is being read until `work` is done. */
async function whileReading(entry, work) {
  reading.push(entry);
  render();
  await work.catch(report);
  reading.splice(reading.indexOf(entry), 1);
  render();
}

/** Open every file in turn, and show the first that can be used. */
function open(files) {
  $("#problems").replaceChildren();
  const entries = files.map((file) => ({ file, replaces: true }));
  for (const entry of entries) {
    const opened = opening.then(async () => {
      const photo = await Photo.open(entry.file, render);
      photos.push(photo);
      if (!entry.replaces) return photo.hide();
      for (const each of entries) each.replaces = false;
      show(photo);
    });
    opening = whileReading(entry, opened);
  }
}

function refer(files) {
  $("#problems").replaceChildren();
  for (const file of files) whileReading({ file }, current.refer(file));
}

const nSaving = { photo: 0, mask: 0 };

async function save(what) {
  const count = (step) => set($(`#save-${what}`), { "aria-busy": (nSaving[what] += step) > 0 });
  $("#problems").replaceChildren();
  count(1);
  try {
    const file = await current.download(what);
    const href = URL.createObjectURL(file);
    html("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
  } catch (error) {
    report(error, "Nothing was downloaded. ");
  }
  count(-1);
}

function chooseFiles(input, buttons, take) {
  for (const button of buttons) $(button).addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
}

chooseFiles($("#photo-files"), ["#open-first", "#open-more"], open);
chooseFiles($("#reference-files"), ["#add-references"], refer);
for (const what of ["photo", "mask"]) $(`#save-${what}`).addEventListener("click", () => save(what));

// A drop that the page does not take is opened by the browser, in place of the page or beside it.
const isReference = (event) => $("#referring").contains(event.target);
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.dataset.dropping = isReference(event) ? "reference" : "photo";
});
addEventListener("dragleave", () => delete document.body.dataset.dropping);
addEventListener("dragstart", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  delete document.body.dataset.dropping;
  const files = [...event.dataTransfer.files];
  if (!files.length) report(new Problem("That is not a file. Save the photo, and drop the saved file."));
  else (isReference(event) ? refer : open)(files);
});
addEventListener("paste", (event) => open([...event.clipboardData.files]));

addEventListener("beforeunload", (event) => photos.some((photo) => photo.unsaved) && event.preventDefault());
addEventListener("pagehide", () => current?.hide());
addEventListener("pageshow", () => current?.show());

render();
document.body.classList.add("ready");
