// The mask editor. Gradio supplies `element`, `props`, `watch` and `trigger`.
// The SVG's units are the full-size photo's pixels, whatever the scale of the preview in it.
const svg = element.querySelector("svg");
const [picture, faces, strokes, tip] = svg.children;
let drawing = null;

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function add(parent, tag, attributes) {
  return parent.appendChild(set(document.createElementNS(svg.namespaceURI, tag), attributes));
}

function show() {
  if (!props.value) return;
  const [x, y, width, height] = props.value.view;
  set(svg, { viewBox: props.value.view.join(" ") });
  set(picture, { x, y, width, height, href: props.value.picture.url });
  const fontSize = Math.max(width, height) / 28;
  faces.replaceChildren();
  props.value.boxes.forEach(([x, y, width, height], index) => {
    add(faces, "rect", { x, y, width, height });
    add(faces, "text", { x, y: y + height, dy: "1.1em", "font-size": fontSize }).textContent = index;
  });
}

function locate(event) {
  const toPhoto = svg.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPhoto);
  const width = element.querySelector("[type=range]").value * toPhoto.a;
  set(tip, { cx: x, cy: y, r: width / 2 });
  return { point: [x, y], width };
}

svg.addEventListener("pointerdown", (event) => {
  if (drawing || event.button !== 0) return;
  svg.setPointerCapture(event.pointerId);
  const { point, width } = locate(event);
  const tool = element.querySelector("[name=tool]:checked").value;
  const line = add(strokes, "polyline", { class: tool, "stroke-width": width, points: [point, point] });
  drawing = { line, points: [point], width, erases: tool === "eraser", pointer: event.pointerId };
});

svg.addEventListener("pointermove", (event) => {
  const { point } = locate(event);
  if (drawing?.pointer !== event.pointerId) return;
  drawing.points.push(point);
  set(drawing.line, { points: drawing.points });
});

svg.addEventListener("lostpointercapture", () => {
  if (!drawing) return;
  const { points, width, erases } = drawing;
  drawing = null;
  // In SVG a pixel's centre is at a half, and in the mask at a whole number.
  trigger("stroke", { points: points.map(([x, y]) => [x - 0.5, y - 0.5]), width, erases });
});

// A finished stroke stays on show until the picture that includes it has arrived.
picture.addEventListener("load", () => strokes.replaceChildren(...(drawing ? [drawing.line] : [])));

watch("value", show);
show();
