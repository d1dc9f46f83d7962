// Pictures to tap, and names to give them.
import { count, dialog, fill, h, photo, toast, url } from "./core.js";

export const PAGE = 48;
export const soundName = (teach) => (teach.product.kind === "boards" ? "clear" : "good");

export function pictureUrl(teach, { picture, box }, side) {
  const params = { product: teach.product.name, picture, side };
  if (box) {
    const [x, y, width, height] = box;
    const margin = Math.max(8, Math.round(Math.max(width, height) / 4));
    Object.assign(params, { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin });
  }
  return url("/api/teach/picture", params);
}

// With `onclick`, it is a button.
export function tile(teach, item, props = {}) {
  const source = pictureUrl(teach, item, teach.product.kind === "boards" && !item.box ? 416 : 192);
  const defects = (item.marks ?? []).filter(({ label }) => label && label !== "clear");
  return h(props.onclick ? "button" : "div", { class: "tile", ...props },
    defects.length && item.size ? photo(source, [0, 0, ...item.size], defects) : h("img", { src: source, loading: "lazy", alt: "A picture" }),
    item.needs_boxes && h("span", { class: "tag" }, "Needs a box"));
}

// A tap puts its id into the set `picked`, or takes it out.
export function pickable(teach, item, picked, changed) {
  function onclick({ currentTarget }) {
    if (!picked.delete(item.id)) picked.add(item.id);
    currentTarget.setAttribute("aria-pressed", picked.has(item.id));
    changed();
  }
  return tile(teach, item, { onclick, "aria-pressed": picked.has(item.id) });
}

export function askForName(named) {
  const name = h("input", { type: "text", required: true, maxlength: 60, pattern: ".*\\S.*" });
  function onsubmit(event) {
    event.preventDefault();
    box.close();
    named(name.value.trim());
  }
  const box = dialog("New name", h("form", { class: "stack", onsubmit }, h("label", { class: "field" }, "What is it called?", name),
    h("div", { class: "row end" }, h("button", { type: "button", onclick: () => box.close() }, "Cancel"), h("button", { class: "primary" }, "Use this name"))));
}

export function knownNames(teach, ...more) {
  const { classes } = teach.product;
  const sound = classes.some(({ fixed }) => fixed) ? [] : [soundName(teach)];
  const ordered = [...classes].sort((one, other) => other.fixed - one.fixed).map(({ name }) => name);
  return [...new Set([...sound, ...ordered, ...more.filter(Boolean)])];
}

export function nameButtons(names, named, suggestion) {
  return [
    names.map((name) => h("button", { class: name === suggestion && "primary", onclick: () => named(name) }, name)),
    h("button", { class: "new", onclick: () => askForName(named) }, "+ New name"),
  ];
}

// Names or removes items, and offers to undo it. `was` is the name that they had.
export async function settle(teach, items, label, was) {
  await teach.post(label ? "name" : "remove", { items, label });
  const run = () => teach.post(was ? "name" : "to-pile", { items, label: was });
  toast(`${count(items.length)} ${label ? `named ${label}` : "removed"}.`, { label: "Undo", run });
}

// Parts to pick, with a bar of what can be done to them. `picked` outlasts the drawing.
export function picker(teach, items, picked, was) {
  const bar = h("div", { class: "row actions" });
  async function act(label) {
    const chosen = [...picked];
    picked.clear();
    changed();
    await settle(teach, chosen, label, was);
  }
  function changed() {
    bar.hidden = !picked.size;
    fill(bar, h("b", {}, `${count(picked.size)} chosen. They are:`), nameButtons(knownNames(teach).filter((name) => name !== was), act),
      h("button", { class: "danger", onclick: () => act() }, "Remove"));
  }
  for (const id of picked) if (!items.some((item) => item.id === id)) picked.delete(id);
  changed();
  return [h("div", { class: "tiles" }, items.map((item) => pickable(teach, item, picked, changed))), bar];
}

// The pile or the examples, a page at a time. `label` and `shown` are functions.
export function gallery(teach, area, draw, label = () => undefined, shown = () => true) {
  let [offset, listed] = [0, undefined];
  const turn = (pages) => () => ((offset += pages * PAGE), teach.refresh());
  const facts = () => [offset, label(), shown(), teach.product[area], teach.product.classes, teach.changes];
  return teach.part(facts, async () => {
    if (listed !== (listed = label())) offset = 0;
    if (!shown() || !teach.product[area]) return null;
    const { items, total } = await teach.get(area, { label: label(), offset, limit: PAGE });
    if (offset && !items.length) offset = Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
    return [draw(items), total > PAGE && h("div", { class: "row spread" },
      h("button", { disabled: !offset, onclick: turn(-1) }, "Newer"),
      h("span", { class: "muted" }, `${count(offset + 1)} to ${count(offset + items.length)} of ${count(total)}`),
      h("button", { disabled: offset + PAGE >= total, onclick: turn(1) }, "Older"))];
  });
}
