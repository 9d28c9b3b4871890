// Building and updating elements. Text is only ever set as text, so a file's name stays a name.

export const $ = (selector, parent = document) => parent.querySelector(selector);

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

/** Set a node's text. Left alone when it is the same, a live region is not read out again. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const maker = (namespace) => (tag, attributes = {}, ...children) => {
  const node = set(document.createElementNS(namespace, tag), attributes);
  node.append(...children);
  return node;
};
export const html = maker("http://www.w3.org/1999/xhtml");
export const svg = maker("http://www.w3.org/2000/svg");

export function closeButton(label, onclick) {
  const icon = svg("svg", {}, svg("use", { href: "#i-close" }));
  const button = html("button", { class: "quiet close", "aria-label": label, title: label }, icon);
  return Object.assign(button, { onclick });
}

const madeFor = new WeakMap();

/** Keep one child of `parent` for each item. A child lasts as long as its item, and so does its focus. */
export function list(parent, items, create, update = () => {}) {
  const old = new Map([...parent.children].map((child) => [madeFor.get(child), child]));
  for (const [item, child] of old) if (!items.includes(item)) child.remove();
  items.forEach((item, place) => {
    const child = old.get(item) ?? create(item);
    madeFor.set(child, item);
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    update(child, item);
  });
}

export function check(name, value) {
  $(`input[name=${name}][value="${value}"]`).checked = true;
}
