// The reject threshold, and what moving it would change.
import { count, fill, get, h, percent, post, station, toast } from "./core.js";

const MOST_PICTURES = 6;
const REFRESH_MS = 5000;
const short = (number) => String(Number(number.toPrecision(4)));
const parts = (number) => `${count(number)} ${number === 1 ? "part" : "parts"}`;

export function threshold() {
  const name = station().name;
  let recipe, known, chosen = null, busy = false, shown;
  const title = h("h2", {});
  const back = h("button", { hidden: true, onclick: () => change("back", {}, "The previous recipe is in use again.") });
  const body = h("div", { class: "stack" });
  const slider = h("input", { type: "range", min: 0, "aria-label": "Reject threshold", oninput: () => choose(+slider.value) });
  const step = (by, sign, label) => h("button", { "aria-label": label, onclick: () => choose(+slider.value + by) }, sign);
  const [value, effects] = [h("b", {}), h("div", { class: "effects" })];
  const cancel = h("button", { onclick: () => ((chosen = null), draw()) }, "Cancel");
  const apply = h("button", { class: "primary", onclick: () => change("threshold", { threshold: chosen }, "The new threshold is in use.") });
  const rules = h("p", { class: "notice" },
    "Grading rules have the last word here, so these numbers are only a guide. The rules may allow a defect that a stricter threshold finds, or reject a part that passes today.");
  const controls = [
    h("div", { class: "row spread ends" }, h("span", {}, "Stricter"), value, h("span", {}, "More lenient")),
    h("div", { class: "slider" }, step(-1, "−", "Stricter"), slider, step(1, "+", "More lenient")),
    rules, effects, h("div", { class: "row end" }, cancel, apply),
  ];

  function say(...children) {
    known = null;
    fill(body, h("div", { class: "empty" }, children));
  }

  async function load() {
    const asked = recipe;
    try {
      const answer = await get("/api/setup/threshold", { station: name }, { quiet: true });
      if (asked !== recipe || answer.recipe !== recipe) return;
      if (!answer.outlook) return say("No class passes in this recipe, so it has no threshold. Teach it which parts are good.");
      if (!known) fill(body, controls);
      known = answer.outlook;
      rules.hidden = !answer.graded;
      draw();
    } catch (error) {
      if (asked === recipe && !known) say(error.message);
    }
  }

  function choose(at) {
    const stop = known.stops[at];
    if (stop) chosen = stop.threshold === known.threshold ? null : stop.threshold;
    draw();
  }

  async function change(what, fields, done) {
    busy = back.disabled = true;
    draw();
    try {
      await post(`/api/setup/${what}`, { station: name, recipe, ...fields });
      toast(done);
    } finally {
      busy = back.disabled = false;
      draw();
    }
  }

  function draw() {
    if (!known) return;
    const place = (wanted) => known.stops.findIndex((stop) => stop.threshold === wanted);
    const [now, next] = [known.threshold, chosen ?? known.threshold].map(place);
    Object.assign(slider, { max: known.stops.length - 1, value: next, disabled: busy });
    fill(value, chosen === null ? short(known.threshold) : `${short(known.threshold)} → ${short(chosen)}`);
    slider.setAttribute("aria-valuetext", short(chosen ?? known.threshold));
    apply.disabled = cancel.disabled = busy || chosen === null;
    fill(apply, busy ? "Changing…" : "Use this threshold");
    fill(effects, onTheLine(), inTeaching(known.stops[now], known.stops[next]));
  }

  function onTheLine() {
    const box = (...children) => h("div", { class: "stack recent" }, h("h3", {}, "On the line"), children);
    if (!known.looked_at) return box(h("p", { class: "muted" }, "No part has been judged by this recipe yet. Run some to see what would change."));
    if (chosen === null) return box(h("p", { class: "muted" }, `Move the slider to see which of the last ${parts(known.looked_at)} would change sides.`));
    const between = (score) => score > Math.min(chosen, known.threshold) && score <= Math.max(chosen, known.threshold);
    const flipped = known.parts.filter(([, score]) => between(score));
    const unsure = known.unsure_scores.filter(between).length;
    const pictured = flipped.filter(([, , hasPhoto]) => hasPhoto)
      .sort((one, other) => Math.abs(one[1] - chosen) - Math.abs(other[1] - chosen)).slice(0, MOST_PICTURES);
    const lenient = chosen > known.threshold;
    return box(
      h("p", { class: "flips" }, h("b", {}, count(flipped.length)), ` of the last ${parts(known.looked_at)} would `,
        h("b", {}, lenient ? "now pass" : "no longer pass"), "."),
      unsure > 0 && h("p", { class: "muted" },
        `${count(unsure)} unsure ${unsure === 1 ? "part" : "parts"} may change too. One that is unlike anything taught stays unsure.`),
      pictured.length > 0 && h("div", { class: "flipped" }, pictured.map(thumbnail)),
      flipped.length > pictured.length && h("p", { class: "muted" },
        pictured.length ? "Of those with a picture, these are the nearest to the new threshold." : "No picture was kept of them."));
  }

  const thumbnails = new Map(); // or each step of the slider would make them flicker
  function thumbnail([id, score]) {
    if (thumbnails.size > 200) thumbnails.clear();
    if (!thumbnails.has(id)) {
      const picture = h("img", { src: `/api/archive/verdicts/${id}/thumbnails/0`, alt: "A part that would change sides", onerror: () => picture.remove() });
      thumbnails.set(id, h("figure", {}, picture, h("figcaption", {}, short(Number(score.toPrecision(3))))));
    }
    return thumbnails.get(id);
  }

  function inTeaching(now, next) {
    const row = (label, key, total) => now[key] !== null && h("tr", {},
      h("td", {}, label, h("small", { class: "muted" }, ` of ${count(total)}`)),
      h("td", { class: "number" }, percent(now[key])), h("td", { class: "number" }, h("b", {}, chosen === null ? "–" : percent(next[key]))));
    return h("div", { class: "stack" }, h("h3", {}, "In its teaching test"),
      known.taught_good > 0 && h("table", {},
        h("tr", {}, h("th", {}), h("th", { class: "number" }, "Now"), h("th", { class: "number" }, "New")),
        row("Bad parts let through", "escapes", known.taught_bad), row("Good parts lost", "false_rejects", known.taught_good)),
      h("p", { class: "muted" }, !known.taught_good ? "This recipe holds no test results."
        : `${known.taught_bad ? "" : "It was taught no bad parts, so it cannot tell how many get through. "}Each part was judged without having been taught${rules.hidden ? "" : ", and without the rules"}. Few parts give only a rough figure.`));
  }

  const refreshing = setInterval(() => recipe && !document.hidden && load(), REFRESH_MS);
  return {
    element: h("section", { class: "card stack threshold" }, h("div", { class: "row spread" }, title, back), body),
    update(alive, status) {
      const now = alive ? [status.recipe, status.recipe_name, status.previous_recipe_name] : [];
      if (shown === (shown = JSON.stringify(now))) return;
      const [id, called, previous] = now;
      fill(title, "Reject threshold", called ? [" ", h("span", { class: "tag" }, called)] : null);
      fill(back, previous === called ? "Go back to the previous setting" : `Go back to ${previous}`).hidden = !previous;
      if (id && id === recipe) return;
      [recipe, chosen] = [id, null];
      if (!alive) say("The threshold can be set once the station is running.");
      else if (!id) say("This station has no recipe yet, so no part passes.", status.has_pictures
        ? h("a", { class: "button primary", href: "#teach" }, "Teach it")
        : h("p", {}, "Spectra are taught with ", h("code", {}, "edge train"), "."));
      else {
        say("Reading the recipe…");
        load();
      }
    },
    close: () => clearInterval(refreshing),
  };
}
