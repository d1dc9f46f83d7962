// The archive's filter, which lives in the address.
import { OUTCOMES, go, h, query, station, stations, toast } from "./core.js";

const hoursAgo = (hours) => new Date(Date.now() - hours * 3600e3);
const midnight = (daysAgo, now = new Date()) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
const PERIODS = new Map([
  ["", ["Any time", () => []]],
  ["hour", ["Last hour", () => [hoursAgo(1)]]],
  ["8-hours", ["Last 8 hours", () => [hoursAgo(8)]]],
  ["12-hours", ["Last 12 hours", () => [hoursAgo(12)]]],
  ["today", ["Today", () => [midnight(0)]]],
  ["yesterday", ["Yesterday", () => [midnight(1), midnight(0)]]],
  ["week", ["Last 7 days", () => [hoursAgo(7 * 24)]]],
]);

export const moment = (time, timeStyle = "medium") => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle });

// Another filter starts at its newest page.
export const change = (fields) => go("archive", { ...Object.fromEntries(query()), before: null, ...fields });

// What the node is asked for. Among several stations it is the chosen one, unless the address says otherwise.
export function currentFilter() {
  const { when, since, until, station: name, all, label, outcome, only } = Object.fromEntries(query());
  const period = (PERIODS.get(when) ?? PERIODS.get(""))[1]().map((time) => time.toISOString());
  return {
    station: name ?? (all || stations().length < 2 ? null : station().name),
    since: since ?? period[0],
    until: until ?? period[1],
    ...(query().get("show") !== "report" && { label, outcome, with_photo: only === "pictured" || null, corrected: only === "corrected" || null }),
  };
}

function choice(title, value, options, onchoose) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const onchange = ({ target }) => onchoose(all[target.selectedIndex][0]);
  return h("label", { class: "field" }, title,
    h("select", { "aria-label": title, onchange }, all.map(([each, text]) => h("option", { selected: each === value }, text))));
}

function rangeForm({ since, until }) {
  const field = (time) => {
    const date = new Date(time ?? NaN);
    const local = Number.isNaN(+date) ? "" : new Date(date - date.getTimezoneOffset() * 60e3).toISOString().slice(0, 16);
    return h("input", { type: "datetime-local", value: local, min: "1971-01-01T00:00", max: "2200-01-01T00:00" });
  };
  const fields = [field(since), field(until)];
  function onsubmit(event) {
    event.preventDefault();
    const [from, to] = fields.map(({ value }) => value && new Date(value).toISOString());
    if (from && to && from >= to) toast("The end must be after the start.", null, "failure");
    else change({ when: null, since: from, until: to });
  }
  return h("form", { class: "archive-range", onsubmit, hidden: !query().has("since") && !query().has("until") },
    h("label", { class: "field" }, "From", fields[0]), h("label", { class: "field" }, "To", fields[1]),
    h("button", { class: "primary" }, "Show"));
}

export function filterBar(filter, overview, isReport) {
  const asked = (name) => query().get(name) ?? "";
  const named = (names) => names.map((name) => [name, name]);
  const range = rangeForm(filter);
  const periods = [...[...PERIODS].map(([key, [text]]) => [key, text]), ["range", "From … to …"]];
  const choosePeriod = (when) => (when === "range" ? (range.hidden = false) : change({ when, since: null, until: null }));
  const known = [...new Set([...overview.stations, ...(filter.station ? [filter.station] : [])])];
  return h("div", { class: "card archive-filter" },
    choice("Time", range.hidden ? (PERIODS.has(asked("when")) ? asked("when") : "") : "range", periods, choosePeriod),
    (known.length > 1 || filter.station) &&
      choice("Station", filter.station ?? "", [["", "All stations"], ...named(known)], (name) => change({ station: name, all: name ? null : 1 })),
    !isReport && [
      choice("Outcome", asked("outcome"), [["", "Any outcome"], ...Object.entries(OUTCOMES).map(([key, { word }]) => [key, word])], (outcome) => change({ outcome })),
      choice("Label", asked("label"), [["", "Any label"], ...named(overview.labels)], (label) => change({ label })),
      choice("Parts", asked("only"), [["", "All parts"], ["pictured", "With a picture"], ["corrected", "Corrected"]], (only) => change({ only })),
    ],
    range);
}
