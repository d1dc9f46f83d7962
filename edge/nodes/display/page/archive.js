// Looking back: the archive's verdicts, or a report on them.
import { ORIGINS, openDetail, pictureUrl } from "./archive-detail.js";
import { change, currentFilter, filterBar, moment } from "./archive-filter.js";
import { showReport } from "./archive-report.js";
import { badge, fill, get, go, h, photo, query, url } from "./core.js";

const newerPages = new Map(); // a page's cursor -> that of the page that led to it

export function mount(root) {
  const [filter, isReport] = [currentFilter(), query().get("show") === "report"];
  const [bar, content, disk] = [h("div", { class: "stack archive-controls" }), h("div", { class: "stack" }), h("p", { class: "muted archive-disk" })];
  const failed = ({ message }) => fill(content, empty(message, h("button", { class: "primary", onclick: () => go("archive", { at: Date.now() }) }, "Start again")));
  const load = () => Promise.all([
    get("/api/archive/overview", {}, { quiet: true }).then((overview) => {
      fill(bar, overview.trouble && h("p", { class: "notice bad" }, overview.trouble), filterBar(filter, overview, isReport));
      fill(disk, h("meter", { value: overview.used_bytes, max: overview.budget_bytes, "aria-label": "Disk use" }),
        `The archive uses ${bytes(overview.used_bytes)} of its ${bytes(overview.budget_bytes)}. When it is full, the oldest go first.`);
    }),
    (isReport ? showReport : showVerdicts)(content, filter),
  ]).catch(failed);
  const tab = (text, chosen, fields) => h("button", { "aria-pressed": chosen, onclick: () => chosen || change(fields) }, text);
  const hasPeriod = filter.since || filter.until;
  fill(root, h("div", { class: "stack" },
    h("div", { class: "row spread archive-controls" },
      h("div", { class: "row" },
        tab("Verdicts", !isReport, { show: null }),
        tab("Shift report", isReport, { show: "report", ...(!hasPeriod && { when: "8-hours" }) })),
      h("div", { class: "row" },
        h("button", { onclick: () => mount(root) }, "Refresh"),
        isReport && h("button", { onclick: () => print() }, "Print"),
        h("a", { class: "button", href: url("/api/archive/verdicts.csv", filter), download: "" }, "Export CSV"))),
    bar, fill(content, h("p", { class: "empty" }, "Loading…")), disk));
  load();
  return () => {};
}

const bytes = (number) => (number >= 1e9 ? `${(number / 1e9).toFixed(1)} GB` : `${(number / 1e6).toFixed(1)} MB`);
const empty = (text, action) => h("div", { class: "card empty" }, h("p", {}, text), action);

async function showVerdicts(place, filter) {
  const before = query().get("before");
  const { entries, next } = await get("/api/archive/verdicts", { ...filter, before }, { quiet: true });
  if (!entries.length && !next) {
    const isFiltered = before || Object.values(filter).some(Boolean);
    return fill(place, isFiltered
      ? empty("No verdict matches this filter.", h("button", { class: "primary", onclick: () => go("archive", { all: 1 }) }, "Show all verdicts"))
      : empty("No verdicts yet. Each part that the station inspects is listed here.", h("a", { class: "button primary", href: "#live" }, "Watch the line")));
  }
  if (next) newerPages.set(String(next), before);
  const hasPictures = entries.some((entry) => entry.photo_boxes.length);
  const namesStation = new Set(entries.map((entry) => entry.station)).size > 1;
  const draw = (at) => tile(entries[at], hasPictures, namesStation, () => openDetail(entries, at, corrected));
  const tiles = h("div", { class: "grid archive-tiles" }, entries.map((_, at) => draw(at)));
  function corrected(at, label) {
    entries[at].correction = label;
    tiles.children[at].replaceWith(draw(at));
  }
  const turn = (text, to, enabled) => h("button", { disabled: !enabled, onclick: () => (change({ before: to }), scrollTo(0, 0)) }, text);
  return fill(place, tiles, h("div", { class: "row archive-pages" },
    turn("Newest", null, before), turn("‹ Newer", newerPages.get(before), newerPages.has(before)), turn("Older ›", next, next)));
}

function thumbnail(entry) {
  const { photo_boxes: boxes, verdict: { defects } } = entry;
  if (!boxes.length) return "No picture";
  const holdsDefect = ([left, top, width, height]) =>
    defects.some(({ box: [x, y] }) => x >= left && x < left + width && y >= top && y < top + height);
  const number = Math.max(0, boxes.findIndex(holdsDefect));
  return photo(pictureUrl(entry, "thumbnails", number), boxes[number], defects, { names: false });
}

function tile(entry, hasPictures, namesStation, onclick) {
  const { verdict } = entry;
  return h("button", { class: `archive-tile ${verdict.outcome}`, onclick },
    hasPictures && h("span", { class: "archive-thumbnail" }, thumbnail(entry)),
    h("span", { class: "row spread" }, badge(verdict.outcome), ORIGINS[verdict.origin] && h("small", {}, ORIGINS[verdict.origin])),
    h("span", {}, verdict.label ?? verdict.reason),
    entry.correction != null && h("span", { class: "archive-corrected" }, `Corrected to ${entry.correction}`),
    h("small", {}, moment(verdict.time), namesStation && ` · ${entry.station}`));
}
