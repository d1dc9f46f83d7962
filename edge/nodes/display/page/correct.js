// Correcting a verdict in one tap: a button for each label, a new label, and undo.
import { fill, get, h, post, toast } from "./core.js";

const FRESH_MS = 5000;
const known = new Map(); // by recipe: {labels, askedAt}. Live makes new buttons for each part, and they must not flicker.
const made = new Map(); // this page's corrections, by part

document.head.append(h("link", { rel: "stylesheet", href: "/page/correct.css" }));

function labelsOf(recipe) {
  if (!known.has(recipe)) known.set(recipe, { labels: [], askedAt: -Infinity });
  const kept = known.get(recipe);
  if (performance.now() - kept.askedAt > FRESH_MS) {
    kept.askedAt = performance.now();
    kept.ready = get("/api/archive/labels", { recipe }, { quiet: true }).then((labels) => (kept.labels = labels), () => {});
  }
  return kept;
}

// `part` is {id} or {station, run, seq}. `onChange(label | null)` hears of each stored correction.
export function correctionButtons(part, verdict, { correction, onChange } = {}) {
  const [root, key, kept] = [h("div", { class: "correct" }), `${verdict.run} ${verdict.seq}`, labelsOf(verdict.recipe)];
  if (correction === undefined && part.id != null) {
    get(`/api/archive/verdicts/${part.id}`).then(({ entry }) => correction === entry.correction || ((correction = entry.correction), draw()));
  }
  if (correction === undefined) correction = made.get(key) ?? null;

  async function correct(label, canUndo = true) {
    if (root.hasAttribute("aria-busy")) return;
    root.setAttribute("aria-busy", "true");
    const before = correction;
    const answer = await post("/api/archive/correct", { ...part, label }).finally(() => root.removeAttribute("aria-busy"));
    made.set(key, (correction = answer.correction));
    if (correction !== null && !kept.labels.includes(correction)) kept.labels.push(correction);
    toast(answer.message, canUndo && label !== null ? { label: "Undo", run: () => correct(before, false) } : null);
    onChange?.(correction);
    draw();
  }

  function askForLabel() {
    const name = h("input", { type: "text", required: true, "aria-label": "New label", placeholder: "Its name" });
    const onsubmit = (event) => (event.preventDefault(), correct(name.value));
    root.lastChild.replaceWith(h("form", { class: "correct-choices", onsubmit }, name,
      h("button", { class: "primary" }, "Save"), h("button", { type: "button", onclick: draw }, "Cancel")));
    name.focus();
  }

  // The buttons keep their places, so that a double tap cannot land on another label. The verdict's own label is among
  // them: an unsure part may well be what the station took it for.
  function draw() {
    const button = (label) => h("button", { "aria-pressed": label === correction, onclick: () => label === correction || correct(label) }, label);
    const labels = correction === null || kept.labels.includes(correction) ? kept.labels : [...kept.labels, correction];
    fill(root,
      h("p", { class: "correct-title" }, correction === null ? "Wrong? Tap what it really is." : `Corrected to ${correction}`),
      h("div", { class: "correct-choices" }, labels.map(button),
        h("button", { class: "correct-new", onclick: askForLabel }, "+ New label"),
        correction !== null && h("button", { class: "danger", onclick: () => correct(null) }, "Undo correction")));
  }

  draw();
  const drawn = kept.labels.join("\n");
  kept.ready.then(() => drawn === kept.labels.join("\n") || root.querySelector("form") || draw());
  return root;
}
