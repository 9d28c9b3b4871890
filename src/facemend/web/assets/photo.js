// One open photo: an edit for each face, their history, and the previews that they came to.
// Edits are never changed in place, so a preview is up to date exactly if it is of the same edit.

import { around, cut } from "./boxes.js";
import { Offline, Problem, Upload, setup } from "./server.js";

const OVERVIEW_SIDE = 1600; // closer views are fetched as they are needed
const THUMBNAIL_SIDE = 128;
const RETRY_MS = 1500;
const CLOSE_UP_MARGIN = 0.6; // in face sizes: far enough to show all of a scarf or a hand

/** A `remove` of null leaves the kinds for facemend to choose. */
export const AUTOMATIC = Object.freeze({
  restoring: true,
  method: setup.methods[0],
  variant: 0,
  remove: null,
  strokes: [],
  references: [],
});

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Photo {
  chosen = 0;
  tool = "move";
  brushSize = 28; // on the screen
  pane = "result"; // where there is room for only one
  compare = 0;
  uncertainty = false;
  offline = null;
  dropped = []; // what the original's file held and the last download did not
  past = [];
  future = [];
  #references = [];
  #referring = Promise.resolve();
  #shown = false;
  #filling = false;

  /** `onchange` is called whenever there is something new to show. */
  static async open(file, onchange) {
    const photo = new Photo(await Upload.of(file), onchange);
    photo.overview = await photo.upload.picture(photo.bounds, OVERVIEW_SIDE);
    return photo;
  }

  constructor(upload, onchange) {
    this.upload = upload;
    this.onchange = onchange;
    this.bounds = { x: 0, y: 0, width: upload.width, height: upload.height };
    this.overviewScale = Math.min(1, OVERVIEW_SIDE / Math.max(upload.width, upload.height));
    this.faces = upload.boxes.map((box, index) => ({ index, box, preview: null }));
    this.view = this.firstView = this.faces.length > 1 ? this.bounds : this.closeUpOf(this.faces[0]);
    this.edits = this.downloaded = this.faces.map(() => AUTOMATIC);
  }

  get face() {
    return this.faces[this.chosen];
  }

  get edit() {
    return this.edits[this.chosen];
  }

  get unsaved() {
    return !same(this.edits, this.downloaded);
  }

  closeUpOf(face) {
    return cut(around([face.box], CLOSE_UP_MARGIN), this.bounds);
  }

  isStale(face) {
    return face.preview?.edit !== this.edits[face.index];
  }

  /** The kinds that are ticked for `face`. */
  removed(face) {
    return this.edits[face.index].remove ?? face.preview?.automatic ?? [];
  }

  /** Change how the photo is shown, which is no edit. */
  adjust(settings) {
    Object.assign(this, settings);
    this.onchange();
  }

  change(changes, index = this.chosen) {
    this.#commit(this.edits.with(index, { ...this.edits[index], ...changes }), index);
  }

  tick(kind, ticked) {
    const others = this.removed(this.face).filter((each) => each !== kind);
    this.change({ remove: ticked ? [...others, kind] : others });
  }

  /** Give every face the chosen one's method and variant, and its ticks for the kinds they share. */
  copyToAll() {
    const { method, variant } = this.edit;
    const offered = Object.keys(this.face.preview?.kinds ?? {});
    const ticked = this.removed(this.face);
    const copy = (edit, index) => {
      const face = this.faces[index];
      const kinds = Object.keys(face.preview?.kinds ?? {});
      const remove = kinds.filter((kind) => (offered.includes(kind) ? ticked : this.removed(face)).includes(kind));
      const shares = kinds.some((kind) => offered.includes(kind));
      return { ...edit, method, variant, remove: shares ? remove : edit.remove };
    };
    this.#commit(this.edits.map((edit, index) => (index === this.chosen ? edit : copy(edit, index))), this.chosen);
  }

  /** Add a reference to the face that is chosen now, whichever is chosen once it has been read. */
  refer(file) {
    const index = this.chosen;
    const added = this.#referring.then(async () => {
      const reference = await Upload.of(file);
      this.#references.push(reference);
      reference.thumbnail = await reference.picture(around([reference.boxes[0]], 0.2), THUMBNAIL_SIDE);
      this.change({ references: [...this.edits[index].references, reference] }, index);
    });
    this.#referring = added.catch(() => {});
    return added;
  }

  #commit(edits, index) {
    if (same(edits, this.edits)) return;
    this.past.push({ edits: this.edits, index });
    this.future = [];
    this.edits = edits;
    this.#fill();
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  #travel(from, to) {
    if (!from.length) return;
    const { edits, index } = from.pop();
    to.push({ edits: this.edits, index });
    Object.assign(this, { edits, chosen: index });
    this.#fill();
  }

  show() {
    this.#shown = true;
    this.#fill();
  }

  /** The server holds only the photo on show, so that many can be open at once. */
  hide() {
    this.#shown = false;
    for (const upload of [this.upload, ...this.#references]) upload.release();
  }

  close() {
    this.hide();
    for (const url of [this.overview, ...this.#references.map((each) => each.thumbnail)]) URL.revokeObjectURL(url);
  }

  /** Bring the stale faces up to date, the chosen one first. Edits made meanwhile take one more turn. */
  async #fill() {
    this.onchange();
    if (this.#filling) return;
    this.#filling = true;
    for (let face; this.#shown && (face = [this.face, ...this.faces].find((each) => this.isStale(each))); ) {
      await this.#preview(face, this.edits[face.index]);
      this.onchange();
      if (this.offline) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#filling = false;
    this.offline = null;
    if (!this.#shown) this.hide(); // work that was under way may have sent something again
    this.onchange();
  }

  async #preview(face, edit) {
    this.offline = await this.upload.ask(`faces/${face.index}`, edit, edit.references).then(
      (preview) => void (face.preview = { ...preview, edit }),
      (error) => {
        if (error instanceof Offline) return error.message;
        if (!(error instanceof Problem)) reportError(error);
        face.preview = { ...face.preview, patch: null, note: error.message, failed: true, edit };
      },
    );
  }

  /** Save the "photo" or the "mask". It is made from the edits, never from what is on show. */
  async download(what) {
    await this.#referring;
    const edits = this.edits;
    const file = await this.upload.ask(what, edits, edits.flatMap((edit) => edit.references));
    if (what === "photo") this.adjust({ downloaded: edits, dropped: file.dropped });
    return new File([file], this.upload.downloads[what], { type: file.type });
  }
}
