// One verdict in full, with its neighbours a tap away.
import { moment } from "./archive-filter.js";
import { badge, count, dialog, fill, get, h, percent, photo, url } from "./core.js";
import { correctionButtons } from "./correct.js";

export const ORIGINS = { simulated: "Simulated", replay: "Replayed" };

// The run and number make the address this part's alone, so the browser may keep the picture.
export const pictureUrl = ({ id, verdict }, kind, number) =>
  url(`/api/archive/verdicts/${id}/${kind}/${number}`, { part: `${verdict.run}-${verdict.seq}` });

const size = (mm, px, unit) => (mm != null ? `${mm.toFixed(1)} ${unit}` : px != null ? `${count(px)} px` : "–");

function defectTable(defects) {
  const row = (tag, name, ...figures) => h("tr", {}, h(tag, {}, name), figures.map((text) => h(tag, { class: "number" }, text)));
  return h("table", {}, row("th", "Defect", "Length", "Area", "Confidence"), defects.map((each) =>
    row("td", each.label, size(each.length_mm, each.length_px, "mm"), size(each.area_mm2, each.area_px, "mm²"), percent(each.confidence))));
}

function facts({ station, verdict }, recipe) {
  const rows = [
    ["Time", moment(verdict.time)],
    ["Station", station],
    ["Part", `${count(verdict.part)} of run ${verdict.run.slice(0, 8)}`],
    ["Source", verdict.source],
    ["Grade", verdict.grade],
    ["Confidence", verdict.label && percent(verdict.confidence)],
    ["Score", verdict.score?.toPrecision(3)],
    ["Latency", `${count(verdict.latency_ms)} ms`],
    ["Recipe", recipe],
  ];
  return h("dl", {}, rows.map(([name, value]) => value ? [h("dt", {}, name), h("dd", {}, value)] : null));
}

export function recipeLink({ id, name, is_kept }) {
  if (!id) return "None";
  const text = name ? `${name} (${id})` : id;
  return is_kept ? h("a", { href: url("/api/archive/recipe", { id }), download: "", title: "Download this recipe" }, text) : text;
}

function describe(entry, onChange) {
  const { verdict, photo_boxes: boxes } = entry;
  const recipe = h("span", {}, verdict.recipe || "None");
  get(`/api/archive/verdicts/${entry.id}`).then((detail) => fill(recipe, recipeLink(detail.recipe)));
  const pictures = h("div", { class: "archive-pictures stack" },
    boxes.map((box, number) => photo(pictureUrl(entry, "photos", number), box, verdict.defects)));
  const outlines = ({ target }) => target.setAttribute("aria-pressed", !pictures.classList.toggle("bare"));
  return [
    h("div", { class: "stack" },
      h("div", { class: "row archive-verdict" }, badge(verdict.outcome), h("b", {}, verdict.label),
        ORIGINS[verdict.origin] && h("span", { class: "tag" }, ORIGINS[verdict.origin])),
      verdict.reason && h("p", { class: "archive-reason" }, verdict.reason),
      boxes.length ? pictures : h("p", { class: "muted" }, "No picture was kept of this part.")),
    correctionButtons({ id: entry.id }, verdict, { correction: entry.correction, onChange }),
    h("div", { class: "stack archive-facts" },
      verdict.defects.length > 0 && defectTable(verdict.defects),
      verdict.defects.length > 0 && boxes.length > 0 && h("button", { "aria-pressed": true, onclick: outlines }, "Show outlines"),
      facts(entry, recipe)),
  ];
}

export function openDetail(entries, first, onCorrected) {
  const [buttons, body] = [h("div", { class: "row archive-steps" }), h("div", { class: "archive-sides" })];
  function show(at) {
    const step = (text, to) => h("button", { disabled: !entries[to], onclick: () => show(to) }, text);
    fill(buttons, step("‹ Newer", at - 1), step("Older ›", at + 1), h("button", { onclick: () => box.close() }, "Close"));
    fill(body, describe(entries[at], (label) => onCorrected(at, label)));
  }
  show(first);
  const box = dialog("Verdict", buttons, body);
  box.classList.add("archive-detail");
}
