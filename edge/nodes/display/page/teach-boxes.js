// Drawing, naming and deleting boxes on a board, by finger or mouse.
import { dialog, fill, h, toast } from "./core.js";
import { askForName, knownNames, pictureUrl, settle, tile } from "./teach-pictures.js";

const TAP_PX = 10; // a shorter drag is a tap
const REACH_PX = 14; // a tap this near a box hits it
const LEAST_SIDE = 4; // in the picture's pixels
const ZOOM = 3;

export const boardTiles = (teach, items) =>
  h("div", { class: "tiles boards" }, items.map((item) => tile(teach, item, { onclick: () => open(teach, item) })));

// With its marks as they are now: another tablet may have changed them.
async function open(teach, { picture }) {
  const item = await teach.get("board", { picture });
  if (!document.querySelector(".teach-editor")) edit(teach, item);
}

function edit(teach, item) {
  if (!item.size) return toast("This picture cannot be read.", { label: "Remove it", run: () => settle(teach, [item.id]) }, "failure");
  const [width, height] = item.size;
  let marks = item.marks.map((mark) => ({ ...mark }));
  let [chosen, drag, zoomed, moving] = [null, null, false, false];
  const [layer, tools, ends] = [h("div"), h("div", { class: "row tools" }), h("div", { class: "row end" })];
  const sheet = h("div", { class: "sheet", style: { "--ratio": width / height }, onpointerdown, onpointermove, onpointerup, onpointercancel },
    h("img", { src: pictureUrl(teach, item, 2080), alt: "The board", draggable: "false" }), layer);
  // Or Chromium takes a quick drag for a fling, and spends the next tap on stopping it.
  sheet.addEventListener("touchmove", (event) => moving || event.preventDefault(), { passive: false });
  const isDefect = ({ label }) => label && label !== "clear";
  const scale = () => width / sheet.getBoundingClientRect().width;

  function place({ clientX, clientY }) {
    const { left, top } = sheet.getBoundingClientRect();
    const within = (px, most) => Math.min(Math.max(Math.round(px * scale()), 0), most);
    return [within(clientX - left, width), within(clientY - top, height)];
  }

  function between([x0, y0], [x1, y1]) {
    const [w, tall] = [x1 - x0, y1 - y0].map((side) => Math.max(Math.abs(side), LEAST_SIDE));
    return [Math.min(x0, x1, width - w), Math.min(y0, y1, height - tall), w, tall];
  }

  function smallestAt([x, y]) {
    const reach = REACH_PX * scale();
    const hits = marks.filter(({ box: [left, top, w, tall] }) => x > left - reach && x < left + w + reach && y > top - reach && y < top + tall + reach);
    return hits.sort((one, other) => one.box[2] * one.box[3] - other.box[2] * other.box[3])[0] ?? null;
  }

  function onpointerdown(event) {
    if (!event.isPrimary || event.button) return;
    sheet.setPointerCapture(event.pointerId);
    drag = { from: place(event), mark: null };
  }

  function onpointermove(event) {
    if (!drag || !event.isPrimary || moving) return;
    const to = place(event);
    if (!drag.mark && Math.hypot(to[0] - drag.from[0], to[1] - drag.from[1]) < TAP_PX * scale()) return;
    if (!drag.mark) marks.push((chosen = drag.mark = { label: null, drawn: true }));
    drag.mark.box = between(drag.from, to);
    drawMarks();
  }

  function onpointerup(event) {
    if (!drag || !event.isPrimary) return;
    chosen = drag.mark ?? smallestAt(drag.from);
    drag = null;
    draw();
  }

  function onpointercancel() {
    marks = marks.filter((mark) => mark !== drag?.mark);
    chosen = drag = null;
    draw();
  }

  function drawMarks() {
    const share = (px, whole) => `${(100 * px) / whole}%`;
    fill(layer, marks.map((mark) => {
      const [x, y, w, tall] = mark.box;
      const style = { left: share(x, width), top: share(y, height), width: share(w, width), height: share(tall, height) };
      const kinds = [!isDefect(mark) && "open", mark === chosen && "chosen", y < height / 8 && "high", x > width / 2 && "right"];
      return h("div", { class: `mark ${kinds.filter(Boolean).join(" ")}`, style }, h("span", {}, mark.label ?? "?"));
    }));
  }

  async function save(label) {
    const saved = marks.map((mark) => ({ box: mark.box, label: mark.label ?? label }));
    await teach.post("mark", { picture: item.picture, marks: saved });
    box.close();
    toast(label ? "Saved as clear." : "Boxes saved.");
  }

  function draw() {
    const then = (change) => (value) => (change(value), draw());
    const name = then((label) => ((chosen.label = label), (chosen = null)));
    const unnamed = marks.some((mark) => mark.drawn && !mark.label);
    drawMarks();
    sheet.style.setProperty("--zoom", zoomed ? ZOOM : 1);
    sheet.classList.toggle("moving", moving);
    fill(tools, chosen
      ? [h("b", {}, "This is:"), knownNames(teach, ...marks.map(({ label }) => label)).map((each) => h("button", { onclick: () => name(each) }, each)),
        h("button", { class: "new", onclick: () => askForName(name) }, "+ New name"),
        h("button", { class: "danger", onclick: then(() => ((marks = marks.filter((mark) => mark !== chosen)), (chosen = null))) }, "Delete box")]
      : h("p", {}, unnamed ? "Tap each box with a question mark, and name it." : "Drag a box around every defect. Tap a box to name or delete it."));
    fill(ends,
      h("button", { "aria-pressed": zoomed, onclick: then(() => (moving = zoomed = !zoomed)) }, "Zoom"),
      zoomed && h("button", { "aria-pressed": !moving, onclick: then(() => (moving = !moving)) }, "Draw"),
      h("button", { class: "danger", onclick: remove }, "Remove board"),
      h("button", { onclick: () => box.close() }, "Cancel"),
      marks.some(isDefect) || unnamed
        ? h("button", { class: "primary", disabled: unnamed, onclick: () => save(null) }, "Save boxes")
        : h("button", { class: "primary", onclick: () => save("clear") }, "This board is clear"));
  }

  async function remove() {
    box.close();
    await settle(teach, [item.id]);
  }

  const box = dialog("Mark the defects", h("div", { class: "window" }, sheet), tools, ends);
  box.classList.add("teach-editor");
  draw();
}
