// One station's latest part: its verdict and its own picture, held long enough to be read.
import { badge, clock, fill, h, photo, photoUrl } from "./core.js";

const HOLD_MS = 700;
const PICTURE_WAIT_MS = 80;
const OLD_MS = 5000;
const STRIP_PARTS = 30;
const ORIGINS = { simulated: "Simulated", replay: "Replay" };
const ENDINGS = { finished: "Finished", stopped: "Stopped", failed: "Failed" };

const isFlagged = (part) => part.verdict.outcome !== "pass";
const worth = (part) => 2 * isFlagged(part) + Boolean(part.photos);
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1);

// [headline, detail] if the station is not inspecting.
function stoppage({ alive, status, trouble }) {
  if (!alive) return [ENDINGS[status?.state] ?? "No signal", sentence(trouble)];
  if (status?.state === "blind") return ["Sees nothing", sentence(status.warnings[0])];
  return status?.state === "running" ? null : ["Starting", "The station is getting ready."];
}

function ago(ms) {
  const seconds = Math.floor(ms / 1000);
  return seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

// The views of a long board lie side by side, as on the board.
export function pictures(views, defects, options) {
  const ordered = [...views].sort((one, other) => one.box[0] - other.box[0]);
  return h("div", { class: "live-views" }, ordered.map(({ url, box }) =>
    h("div", { style: { flex: `${box[2] / box[3] * 100} 1 0` } }, photo(url, box, defects, options))));
}

// Returns {element, hear, shown}; give `hear` every event. Without `large`, it is a tile with no picture.
export function stage(name, large) {
  const [banner, scene, veil, caption, origin, strip] = ["banner", "scene", "veil", "caption", "origin", "strip"]
    .map((part) => h("div", { class: `live-${part}` }));
  const element = h("div", { class: "live-stage" }, banner, large && [h("div", { class: "live-window" }, scene, veil, caption, origin), strip]);
  let shown = null; // {verdict, photos, heardAt, shownAt}
  let waiting = [];
  let headline, timer, halted = true;

  function announce(word, detail) {
    if (headline === (headline = `${word} ${detail}`)) return;
    banner.className = `live-banner ${halted ? "halted" : "idle"}`;
    fill(banner, h("strong", {}, word), h("span", { class: "live-detail" }, detail));
  }

  function halt(word, detail) {
    [halted, shown, waiting] = [true, null, []];
    announce(word, detail);
    fill(strip);
    age("Not live");
  }

  function age(text) {
    element.classList.toggle("old", Boolean(text));
    fill(veil, text && scene.firstChild && h("span", {}, text));
  }

  function show(part) {
    const { outcome, label, reason, grade, defects, part: number, time, seq } = part.verdict;
    shown = Object.assign(part, { shownAt: part.shownAt ?? performance.now() });
    waiting = waiting.filter((other) => other.verdict.seq > seq);
    headline = null;
    banner.className = `live-banner ${outcome}`;
    banner.dataset.part = scene.dataset.part = number;
    fill(banner, h("strong", {}, badge(outcome)), h("span", { class: "live-detail" }, sentence(reason) ?? label, grade && ` · ${grade}`));
    fill(scene, part.photos ? pictures(part.photos.map((each) => ({ url: photoUrl(each), box: each.box })), defects) : h("p", {}, "No picture"));
    fill(caption, `Part ${number} · ${clock(time)}`);
    age("");
  }

  function advance() {
    clearTimeout(timer);
    if (!waiting.length) return;
    const next = waiting.reduce((best, part) => (worth(part) >= worth(best) ? part : best));
    const cutsIn = !shown || (isFlagged(next) && !isFlagged(shown)) || (next.photos && !shown.photos && worth(next) > worth(shown));
    const waitedFrom = waiting[0].heardAt;
    const dueAt = Math.max(cutsIn ? 0 : shown.shownAt + HOLD_MS, large && !next.photos ? waitedFrom + PICTURE_WAIT_MS : 0);
    if (dueAt <= performance.now()) show(next);
    if (waiting.length) timer = setTimeout(advance, Math.max(dueAt - performance.now(), 0) + 1);
  }

  function take({ verdict, photos }) {
    if (shown && shown.verdict.run !== verdict.run) [shown, waiting] = [null, []];
    const known = [shown, ...waiting].find((part) => part?.verdict.seq === verdict.seq);
    photos = photos?.length ? photos : known?.photos;
    if (known) known.photos = photos;
    else if (!shown || verdict.seq > shown.verdict.seq) waiting.push({ verdict, photos, heardAt: performance.now() });
    waiting.sort((one, other) => one.verdict.seq - other.verdict.seq);
    if (known && known === shown) show(shown);
    advance();
  }

  function check(station) {
    origin.textContent = ORIGINS[station.status?.origin] ?? "";
    const why = stoppage(station);
    if (why) return halt(...why);
    halted = false;
    if (!shown) return announce("Ready", "Waiting for a part.");
    const ageMs = performance.now() - shown.heardAt;
    if (ageMs > OLD_MS) age(`Last part, ${ago(ageMs)} ago`);
  }

  function hear(event) {
    if (event.type === "lost") halt("No connection", "This screen has lost the display. It keeps trying.");
    else if (event.type === "stations") event.stations.filter((each) => each.name === name).forEach(check);
    else if (event.station !== name || halted) return;
    else if (event.type === "parts") {
      strip.append(...event.outcomes.map((outcome) => badge(outcome)));
      while (strip.childElementCount > STRIP_PARTS) strip.firstChild.remove();
    } else if (large || event.type === "verdict") take(event);
  }

  return { element, hear, shown: () => shown };
}
