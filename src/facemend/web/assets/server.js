// Talking to `facemend serve`. The page holds all the work and the server only a copy of the
// photos, so whatever the server has forgotten, even by being restarted, is sent again.

/** An error whose message is written for the person at the page. */
export class Problem extends Error {}

export class Offline extends Problem {
  constructor() {
    super(
      "facemend is not answering. Your work is safe while this tab stays open: " +
        `run “facemend serve --port ${location.port || 80}” and it will go on.`,
    );
  }
}

class Forgotten extends Problem {}

/** The answer's body, as JSON or as a Blob. A download's Blob says what was `dropped` from it. */
async function call(path, options) {
  let response, body;
  try {
    response = await fetch(path, options);
    const isJson = response.headers.get("content-type") === "application/json";
    body = await (isJson ? response.json() : response.blob());
  } catch {
    throw new Offline();
  }
  if (response.headers.has("x-dropped")) body.dropped = JSON.parse(response.headers.get("x-dropped"));
  if (response.ok) return body;
  if (body.forgotten) throw Object.assign(new Forgotten(body.problem), { id: body.forgotten });
  throw new Problem(body.problem ?? "facemend gave an answer that the page cannot read.");
}

export const setup = await call("setup");

/** A photo as the server knows it: `width`, `height`, the faces' `boxes` and the names of its `downloads`. */
export class Upload {
  #bytes;
  #sending = null;

  static async of(file) {
    if (file.size > setup.maxBytes) throw new Problem(`${file.name} ${setup.tooLarge}`);
    // A copy, since the file may be moved or changed before it has to be sent again.
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Problem(`${file.name} cannot be read. If it is a folder, drop the photos in it.`);
    });
    const upload = new Upload(file.name, new Blob([bytes]));
    return Object.assign(upload, await upload.#send());
  }

  constructor(name, bytes) {
    this.id = crypto.randomUUID();
    this.name = name;
    this.#bytes = bytes;
  }

  toJSON() {
    return this.id;
  }

  #send() {
    const query = new URLSearchParams({ name: this.name });
    return call(`photos/${this.id}?${query}`, { method: "PUT", body: this.#bytes });
  }

  async #sendAgain() {
    this.#sending ??= this.#send().finally(() => (this.#sending = null));
    if ((await this.#sending).boxes.length !== this.boxes.length) {
      this.release();
      throw new Problem(`facemend now finds other faces in ${this.name}. Open the photo again.`);
    }
  }

  /** Have the server forget this photo. */
  release() {
    call(`photos/${this.id}`, { method: "DELETE", keepalive: true }).catch(() => {});
  }

  /** Post `question`, which may name `references`, to this photo's `path`. */
  async ask(path, question, references = []) {
    const uploads = [this, ...references];
    for (let nTries = 0; ; nTries++) {
      try {
        return await call(`photos/${this.id}/${path}`, { method: "POST", body: JSON.stringify(question) });
      } catch (error) {
        if (!(error instanceof Forgotten) || nTries > 2 * uploads.length) throw error;
        await uploads.find((upload) => upload.id === error.id).#sendAgain();
      }
    }
  }

  /** The address of a picture of `box`, at most `side` pixels long. */
  async picture(box, side) {
    return URL.createObjectURL(await this.ask("view", { box, side: Math.ceil(side) }));
  }
}
