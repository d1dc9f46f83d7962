// The Live view: the latest part, the figures of the last while, and recent rejects.
import { pictureUrl } from "./archive-detail.js";
import { OUTCOMES, badge, bars, chart, choose, clock, count, dialog, fill, get, h, onEvent, percent, photoUrl, station, stations } from "./core.js";
import { correctionButtons } from "./correct.js";
import { pictures, sentence, stage } from "./live-stage.js";

const PERIODS = { 15: "Last 15 minutes", 60: "Last hour", 480: "Last 8 hours", 1440: "Last 24 hours" };
const FIGURES_EVERY_MS = 2100;

const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);
const figure = (value, name) => h("div", { class: "figure" }, h("b", {}, value), name);
const milliseconds = (ms) => (ms == null ? "–" : `${ms < 10 ? ms.toFixed(1) : count(ms)} ms`);
const stored = (entry, kind) => entry.photo_boxes.map((box, view) => ({ url: pictureUrl(entry, kind, view), box }));

// Draws only when `state` has changed, so that nothing moves under a finger without cause.
function keeper(element, draw) {
  let last;
  return (state) => last !== (last = JSON.stringify(state)) && fill(element, draw(state));
}

function openPart(part, verdict, views) {
  const box = dialog(`Part ${verdict.part} · ${new Date(verdict.time).toLocaleString("en-GB")}`,
    h("p", { class: "row" }, badge(verdict.outcome), sentence(verdict.reason) ?? verdict.label),
    views.length > 0 && pictures(views, verdict.defects),
    correctionButtons(part, verdict),
    h("div", { class: "row end" }, h("button", { autofocus: true, onclick: () => box.close() }, "Close")));
  box.classList.add("live-part");
}

function recentCard(entry) {
  const { id, verdict, correction } = entry;
  return h("button", { class: "live-reject", onclick: () => openPart({ id }, verdict, stored(entry, "photos")) },
    h("div", { class: "live-thumb" }, entry.photo_boxes.length ? pictures(stored(entry, "thumbnails"), verdict.defects, { names: false }) : "No picture"),
    badge(verdict.outcome),
    h("span", {}, correction === null ? verdict.label : `Corrected: ${correction}`),
    h("small", { class: "muted" }, clock(verdict.time)));
}

function notices({ warnings, hasRecipe }) {
  return [
    !hasRecipe && h("p", { class: "notice row spread" }, "This station has not been taught yet, so no part passes.",
      h("a", { class: "button primary", href: "#teach" }, "Teach it")),
    warnings.map((text) => h("p", { class: "notice" }, sentence(text))),
  ];
}

function totals({ period, minute }) {
  const outcomes = Object.keys(OUTCOMES).map((outcome) => [badge(outcome), h("b", {}, count(period.outcomes[outcome]))]);
  const now = [figure(percent(period.pass_share ?? NaN), "Yield"), figure(count(minute.total), "In the last minute"),
    figure(milliseconds(minute.mean_latency_ms), "To a verdict")];
  return [h("div", { class: "live-counts" }, outcomes), h("div", { class: "live-now" }, now)];
}

function trend({ buckets }, label, value, options) {
  const [from, to] = [buckets[0].start, buckets.at(-1).end].map((time) => clock(time).slice(0, 5));
  return card(label, chart(buckets.map(value), { from, to, label, ...options }));
}

function yieldTrend(period) {
  const min = Math.min(0.9, Math.floor(10 * Math.min(...period.buckets.map((each) => each.pass_share ?? 1))) / 10);
  return trend(period, "Yield", (each) => each.pass_share, { min, max: 1, format: (share) => `${Math.round(100 * share)}%` });
}

function kinds({ defects, labels, total }) {
  if (Object.keys(defects).length) return card("Defects by kind", bars(defects, 5));
  if (Object.keys(labels).length) return card("Parts by kind", bars(labels, 5));
  return card("Defects by kind", h("p", { class: "muted" }, total ? "None in this time." : "No parts in this time."));
}

function overview(chosen) {
  return stations().map(({ name, endpoint }) => {
    const [small, facts] = [stage(name, false), h("small", { class: "muted" })];
    const element = h("button", { class: "live-tile", "aria-pressed": name === chosen, onclick: () => choose(name) }, name, small.element, facts);
    function hear(event) {
      small.hear(event);
      const status = stations().find((each) => each.endpoint === endpoint)?.status;
      const parts = status && `${count(status.next_seq)} parts, ${percent(status.counts.pass / status.next_seq)} passed`;
      facts.textContent = [parts, status?.origin !== "live" && status?.origin, status?.warnings.length && "has a warning"].filter(Boolean).join(" · ");
    }
    return { element, hear };
  });
}

export function mount(root) {
  const { name } = station();
  const [main, others] = [stage(name, true), h("div", { class: "live-tiles" })];
  let tiles = [];
  const [notes, about, sums, trends, recent, more] = ["stack", "row", "stack", "stack", "live-recent", "live-more"].map((kind) => h("div", { class: kind }));
  const stale = h("p", { class: "notice", hidden: true }, "These figures are out of date.");
  const remembered = localStorage.getItem("minutes");
  const period = h("select", { "aria-label": "Time covered", value: remembered in PERIODS ? remembered : "15", onchange: refresh },
    Object.entries(PERIODS).map(([value, text]) => h("option", { value }, text)));
  const wrong = h("button", { disabled: true, onclick: correctShown }, "Wrong verdict?");
  fill(root,
    others,
    notes,
    h("div", { class: "live-top" },
      h("div", { class: "live-main" }, main.element, h("div", { class: "row spread" }, about, wrong)),
      h("div", { class: "stack" }, h("section", { class: "card stack" }, period, stale, sums), trends)),
    card("Recent rejects and unsure parts", recent),
    more);

  const drawTiles = keeper(others, (names) => (tiles = names.length > 1 ? overview(name) : []).map(({ element }) => element));
  const drawNotes = keeper(notes, notices);
  const drawAbout = keeper(about, ([recipe, dropped]) => [
    recipe && h("span", { class: "muted" }, `Recipe: ${recipe}`),
    dropped > 0 && h("span", { class: "muted" }, `Frames missed: ${count(dropped)}`),
  ]);
  const drawRecent = keeper(recent, (entries) => (entries.length ? entries.map(recentCard) : h("p", { class: "muted" }, "None so far.")));
  let timer, turn = 0;

  function correctShown() {
    const { verdict, photos = [] } = main.shown();
    openPart({ station: name, run: verdict.run, seq: verdict.seq }, verdict, photos.map((each) => ({ url: photoUrl(each), box: each.box })));
  }

  async function refresh() {
    clearTimeout(timer);
    localStorage.setItem("minutes", period.value);
    const mine = ++turn;
    const asked = { station: name, minutes: period.value };
    const figures = document.hidden ? null : await get("/api/live/figures", asked, { quiet: true }).catch(() => null);
    if (mine !== turn) return;
    timer = setTimeout(refresh, FIGURES_EVERY_MS);
    stale.hidden = Boolean(figures);
    if (!figures) return;
    fill(sums, totals(figures));
    fill(trends, yieldTrend(figures.period), kinds(figures.period));
    fill(more, trend(figures.period, "Parts a minute", (each) => each.per_minute),
      trend(figures.period, "Longest time to verdict", (each) => each.max_latency_ms, { format: (ms) => `${count(ms)} ms` }));
    if (!recent.matches(":active")) drawRecent(figures.recent);
  }

  function hear(event) {
    if (event.type === "stations") drawTiles(stations().map((each) => each.name));
    for (const each of [main, ...tiles]) each.hear(event);
    wrong.disabled = !main.shown();
    if (event.type === "lost") stale.hidden = false;
    if (event.type !== "stations") return;
    const { status } = station();
    const alive = station().alive && status !== null;
    drawNotes({ warnings: alive ? status.warnings : [], hasRecipe: !alive || Boolean(status.recipe) });
    drawAbout([status?.recipe_name, alive && status.dropped]);
  }

  const leave = onEvent(hear, { pictures: true });
  refresh();
  return () => {
    leave();
    clearTimeout(timer);
    turn++;
  };
}
