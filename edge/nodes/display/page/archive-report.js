// A period on one sheet, led by whatever makes its figures incomplete or unreal.
import { ORIGINS, recipeLink } from "./archive-detail.js";
import { moment } from "./archive-filter.js";
import { OUTCOMES, badge, bars, chart, count, fill, get, h, percent } from "./core.js";

const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);
const none = (text) => h("p", { class: "muted" }, text);
const notice = (kind, title, ...rest) => h("div", { class: `notice ${kind}` }, h("b", {}, title), " ", rest);
const figure = (name, value) => h("div", { class: "figure" }, name, h("b", {}, value));
const milliseconds = (ms) => (ms == null ? "–" : `${count(ms)} ms`);

function table(names, rows) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell, at) => h(tag, { class: at === cells.length - 1 && "number" }, cell)));
  return h("table", {}, row("th", names), rows.map((cells) => row("td", cells)));
}

function gapsNotice({ gaps, gap_count: all, missing, open_gap_count: open }) {
  const amount = [missing > 0 && `${some(missing, "verdict")} missing`, open > 0 && "an unknown number may be missing"];
  const describe = ({ station, first_seq: first, last_seq: last, since, until, reason }) =>
    h("li", {}, `${station}, ${moment(since)} to ${moment(until)}: ${last == null ? "number unknown" : some(last - first + 1, "verdict")} (${reason})`);
  return notice("bad", `${some(all, "gap")} could not be filled: ${amount.filter(Boolean).join(", and ")}.`, "The figures leave these parts out.",
    h("ul", {}, gaps.map(describe), all > gaps.length && h("li", {}, `And ${count(all - gaps.length)} earlier. Choose a shorter period to see them.`)));
}

function notices(report) {
  const { pruned, total } = report.summary;
  const unreal = report.origins.filter((origin) => ORIGINS[origin]).map((origin) => ORIGINS[origin].toLowerCase());
  return [
    report.gap_count > 0 && gapsNotice(report),
    pruned.verdicts > 0 && notice("bad", `Verdicts up to ${moment(pruned.verdicts_until)} were removed to save disk space.`,
      `The figures leave out as many as ${count(pruned.verdicts)}.`),
    unreal.length > 0 && notice("", `${report.origins.includes("live") ? "Some" : "All"} of these verdicts are ${unreal.join(" or ")}.`,
      "They did not come from the running line, and the figures include them."),
    pruned.photos > 0 && none(`Pictures of as many as ${some(pruned.photos, "part")}, up to ${moment(pruned.photos_until)}, were removed to save disk space.`),
    total > 0 && !report.gap_count && !pruned.verdicts && notice("good", "No gap is known in this period."),
  ];
}

function figures({ total, outcomes, pass_share: share }) {
  return h("div", { class: "card archive-figures" }, figure("Parts", count(total)), figure("Yield", percent(share)),
    Object.keys(OUTCOMES).map((outcome) => figure(badge(outcome), count(outcomes[outcome]))));
}

function ranking(counts, otherwise) {
  const [kinds, most] = [Object.keys(counts).length, 20];
  return kinds ? [bars(counts, most), kinds > most && none(`And ${count(kinds - most)} rarer ones.`)] : none(otherwise);
}

function details({ summary, recipes, corrections, corrected }) {
  const { buckets } = summary;
  const ends = { from: moment(buckets[0].start, "short"), to: moment(buckets.at(-1).end, "short") };
  const trend = (label, field, options, note) => card(label, note && none(note), chart(buckets.map((each) => each[field]), { ...ends, label, ...options }));
  const lowest = Math.min(0.9, ...buckets.map((each) => each.pass_share ?? 1));
  const minutes = (new Date(buckets.at(-1).end) - new Date(buckets[0].start)) / 60e3;
  const rate = (value) => (value < 10 ? value.toFixed(1) : count(value));
  const listed = corrections.reduce((sum, row) => sum + row[3], 0);
  return h("div", { class: "grid" },
    trend("Yield over time", "pass_share", { min: Math.floor(10 * lowest) / 10, max: 1, format: (share) => `${count(100 * share)}%` }, "The share of parts that passed"),
    trend("Parts a minute", "per_minute", { format: rate }, `${rate(summary.total / minutes)} on average, stops included`),
    trend("Latency", "mean_latency_ms", { format: milliseconds }, `${milliseconds(summary.mean_latency_ms)} on average, ${milliseconds(summary.max_latency_ms)} at worst`),
    card("Defects by kind", ranking(summary.defects, "No defect was marked on a part.")),
    card("Parts by label", ranking(summary.labels, "No part got a label.")),
    card("Recipes used", table(["Recipe", "Station", "Parts"], summary.recipes.map((use, at) => [recipeLink(recipes[at]), use.station, count(use.count)]))),
    card("Corrections", !corrected ? none("No verdict was corrected.") : [
      none(`${some(corrected, "verdict")}${listed < corrected ? `; the latest ${count(listed)} are listed` : ""}. The figures count what the station said.`),
      table(["Station said", "Really", "Parts"], corrections.map(([outcome, was, is, parts]) => [[badge(outcome), " ", was], is, count(parts)])),
    ]));
}

export async function showReport(place, filter) {
  // A period that is still going on ends now: a line that has stopped shows as one, and the future lowers no rate.
  const now = new Date();
  if (new Date(filter.since ?? NaN) < now && !(new Date(filter.until ?? NaN) < now)) filter = { ...filter, until: now.toISOString() };
  const report = await get("/api/archive/report", filter, { quiet: true });
  const { summary } = report;
  const [since, zone] = [filter.since ?? summary.buckets[0]?.start, Intl.DateTimeFormat().resolvedOptions().timeZone];
  fill(place, h("article", { class: "stack archive-report" },
    h("header", {}, h("h1", {}, `Shift report: ${filter.station ?? ([...new Set(summary.recipes.map((use) => use.station))].join(", ") || "all stations")}`),
      none(`${since ? moment(since, "short") : "Up"} to ${moment(filter.until ?? summary.buckets.at(-1)?.end ?? now, "short")} (${zone})`)),
    notices(report),
    summary.total ? [figures(summary), details(report)] : h("p", { class: "card empty" }, "No verdict is stored for this period. Choose another time above.")));
}
