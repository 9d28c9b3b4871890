// Stops a file over `props.max_bytes` before Gradio sees it, so that the page can say why. Gradio's
// own refusal is a passing toast, and leaves the drop zone covered.
function refuse(event) {
  const files = [...((event.dataTransfer ?? event.target).files ?? [])];
  const file = files.find(({ size }) => size > props.max_bytes);
  if (!file) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.type === "change") event.target.value = "";
  trigger("oversize", { name: file.name });
}

for (const type of ["change", "drop"]) document.addEventListener(type, refuse, { capture: true });
