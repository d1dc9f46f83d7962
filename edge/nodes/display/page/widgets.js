// Pictures, verdicts, figures and charts, as every view shows them.
import { h } from "./dom.js";

export const OUTCOMES = {
  pass: { word: "Pass", shape: "M12 1a11 11 0 1 0 0 22 11 11 0 0 0 0-22z", sign: "M6.5 12.5l4 4 7-8.5" },
  reject: { word: "Reject", shape: "M7.5 1h9L23 7.5v9L16.5 23h-9L1 16.5v-9z", sign: "M7.5 7.5l9 9m0-9l-9 9" },
  unsure: { word: "Unsure", shape: "M2 2h20v20H2z", sign: "M8.5 9.5c0-4.5 7-4.5 7 0 0 2.5-3.5 2-3.5 5m0 2v2.4" },
  error: { word: "Not inspected", shape: "M12 1l12 21H0z", sign: "M12 8v7m0 2v2.4" },
};

export const count = (number) => Math.round(number).toLocaleString("en");
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

// Never rounds to all or nothing.
export function percent(share) {
  if (!Number.isFinite(share)) return "–";
  return `${(share > 0 && share < 1 ? Math.min(Math.max(100 * share, 0.1), 99.9) : 100 * share).toFixed(1)}%`;
}

export function badge(outcome) {
  const { word, shape, sign } = OUTCOMES[outcome];
  const icon = h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: shape }), h("path", { class: "sign", d: sign }));
  return h("span", { class: `badge ${outcome}` }, icon, word);
}

// For a Photo that came in JSON.
export const photoUrl = ({ data }) => `data:image/jpeg;base64,${data}`;

// `box` is what the picture shows, in the defects' pixels. It is as wide as its parent, and at most --photo-height high.
export function photo(url, box, defects = [], { names = true } = {}) {
  const [left, top, width, height] = box;
  const seen = defects.filter(({ box: [x, y, w, tall] }) => x < left + width && x + w > left && y < top + height && y + tall > top);
  const corners = ({ outline, box: [x, y, w, tall] }) =>
    (outline?.length > 2 ? outline : [[x, y], [x + w, y], [x + w, y + tall], [x, y + tall]]).join(" ");
  const share = (part, whole) => `${Math.max(0, (100 * part) / whole)}%`;
  const name = ({ label, box: [x, y, w, tall] }) => h("span", { class: "name", style: {
    ...(x + w / 2 - left < width / 2 ? { left: share(x - left, width) } : { right: share(left + width - x - w, width) }),
    ...(y - top > height / 6 ? { bottom: share(top + height - y, height) } : { top: share(Math.min(y + tall - top, 0.8 * height), height) }),
  } }, label);
  return h("div", { class: "photo", style: { "--ratio": width / height } },
    h("img", { src: url, alt: "The part", draggable: "false" }),
    h("svg", { viewBox: box.join(" "), preserveAspectRatio: "none", "aria-hidden": true },
      ["halo", "outline"].map((kind) => seen.map((defect) => h("polygon", { class: kind, points: corners(defect) })))),
    names && seen.map(name));
}

// A line through evenly spaced values; null leaves a gap. `from` and `to` name the ends of the time axis.
export function chart(values, { min = 0, max, format = count, from = "", to = "", label = "" } = {}) {
  max ??= Math.max(min + 1, ...values.filter(Number.isFinite));
  const point = (value, at) => `${(100 * (at + 0.5)) / values.length} ${100 - (100 * (value - min)) / (max - min)}`;
  const path = values.map((value, at) =>
    !Number.isFinite(value) ? "" : Number.isFinite(values[at - 1]) ? `L${point(value, at)}` : `M${point(value, at)}h0.01`);
  return h("div", { class: "chart", role: "img", "aria-label": label },
    h("div", { class: "scale" }, [max, (min + max) / 2, min].map((value) => h("span", {}, format(value)))),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      h("path", { class: "rules", d: "M0 0h100M0 50h100M0 100h100" }), h("path", { class: "trace", d: path.join("") })),
    h("div", { class: "span" }, h("span", {}, from), h("span", {}, to)));
}

// counts: {name: number}, drawn largest first.
export function bars(counts, most = Infinity) {
  const rows = Object.entries(counts).sort((one, other) => other[1] - one[1]).slice(0, most);
  return h("div", { class: "bars" }, rows.map(([name, number]) => [
    h("span", {}, name), h("i", { style: { width: `${(100 * number) / (rows[0][1] || 1)}%` } }), h("b", {}, count(number)),
  ]));
}
