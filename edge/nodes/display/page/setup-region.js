// The region in which parts are looked for, dragged on the picture.
import { fill, h, post, toast } from "./core.js";

const LEAST_SHARE = 0.1; // of the frame, so that the corners stay apart under a finger
const LEAST_PX = 16;
const CORNERS = { "top left": [0, 1], "top right": [2, 1], "bottom left": [0, 3], "bottom right": [2, 3] };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, least, most) => Math.round(Math.min(Math.max(value, least), most));

export function placed(element, box, size) {
  ["left", "top", "width", "height"].forEach((side, at) => (element.style[side] = `${(100 * box[at]) / size[at % 2]}%`));
  return element;
}

// Moves a corner's two sides, or with none the whole box, and keeps it in the frame.
function dragged([x, y, width, height], sides, shift, size) {
  if (!sides) return [clamp(x + shift[0], 0, size[0] - width), clamp(y + shift[1], 0, size[1] - height), width, height];
  const edges = [x, y, x + width, y + height];
  for (const side of sides) {
    const axis = side % 2;
    const least = Math.min(Math.max(LEAST_SHARE * size[axis], LEAST_PX), [width, height][axis]);
    const [from, to] = side < 2 ? [0, edges[side + 2] - least] : [edges[axis] + least, size[axis]];
    edges[side] = clamp(edges[side] + shift[axis], from, to);
  }
  return [edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]];
}

export function regionEditor(name) {
  let size, inUse, draft = null, mode, drag, state = [false, null];
  const handles = Object.entries(CORNERS).map(([corner, sides]) => h("button", {
    class: `handle ${corner}`, "aria-label": `Move the ${corner} corner`,
    onpointerdown: (event) => grab(event, sides), onkeydown: (event) => nudge(event, sides),
  }));
  const box = h("div", { class: "region", onpointerdown: grab, onpointermove: pull, onlostpointercapture: () => (drag = null) }, handles);
  const shade = h("div", { class: "shaded" });
  const overlay = h("div", { class: "regions" }, h("div", { class: "shade" }, shade), box);
  const controls = h("div", { class: "row spread" });

  function grab(event, sides) {
    if (!draft) return;
    event.stopPropagation();
    box.setPointerCapture(event.pointerId);
    drag = { pointer: event.pointerId, from: draft, sides, x: event.clientX, y: event.clientY };
  }

  function pull(event) {
    if (!draft || drag?.pointer !== event.pointerId) return;
    const scale = size[0] / overlay.getBoundingClientRect().width;
    edit(dragged(drag.from, drag.sides, [(event.clientX - drag.x) * scale, (event.clientY - drag.y) * scale], size));
  }

  function nudge(event, sides) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    edit(dragged(draft, sides, ARROWS[event.key].map((step) => (step * size[0]) / 100), size));
  }

  function edit(next) {
    draft = next;
    update(...state);
  }

  async function apply(region) {
    await post("/api/setup/region", { station: name, region });
    edit(null);
    toast(region ? "The station now looks for parts in this region." : "The region is reset.");
  }

  const words = (text) => h("p", { class: "muted words" }, text);
  const modes = {
    none: () => [],
    whole: () => words("This station judges each whole picture, so it has no region to set."),
    showing: () => [words("Parts are looked for inside the blue frame."), h("button", { onclick: () => edit(inUse) }, "Change region")],
    editing: () => [
      words("Drag the corners around the belt, and leave out the rails. Parts in view when you apply may be thrown out."),
      h("div", { class: "row" },
        h("button", { onclick: () => edit(null) }, "Cancel"), h("button", { onclick: () => apply(null) }, "Reset"),
        h("button", { class: "primary", onclick: () => apply(draft) }, "Apply")),
    ],
  };

  function update(alive, status) {
    state = [alive, status];
    size = status?.frame_size;
    const next = !alive ? "none" : !status.tracks ? "whole" : !size ? "none" : draft ? "editing" : "showing";
    if (mode !== (mode = next)) fill(controls, modes[mode]()).hidden = mode === "none";
    overlay.hidden = mode === "none" || mode === "whole";
    overlay.classList.toggle("editing", mode === "editing");
    if (overlay.hidden) return;
    inUse = status.region ?? [0, 0, ...size];
    for (const element of [box, shade]) placed(element, draft ?? inUse, size);
  }

  return { overlay, controls, update, isEditing: () => mode === "editing" };
}
