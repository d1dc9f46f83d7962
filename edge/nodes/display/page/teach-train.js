// Steps 4 and 5: training, checking against the archive, going live and going back.
import { badge, confirmed, count, fill, h, OUTCOMES, percent, station, toast } from "./core.js";
import { PAGE, picker } from "./teach-pictures.js";

const PICTURE_FILE = /\S*\d{8}-\d{12}-([0-9a-f]{16})\.\w+/g;
const sentence = (text) => text.trim().replace(/^./, (letter) => letter.toUpperCase()).replace(/[^.]$/, "$&.");

export const nextButton = (teach, step, text) => h("a", { class: "button primary", href: teach.link(step) }, text);
export const failure = (job) => job?.state === "failed" && h("p", { class: "notice bad" }, sentence(job.error));

export function inUse(teach) {
  const facts = () => [station().alive, station().status?.recipe_name, station().status?.previous_recipe_name, station().status?.recipe];
  return teach.part(facts, () => {
    const [alive, name, previous, recipe] = facts();
    async function goBack({ currentTarget }) {
      currentTarget.disabled = true; // a second tap would go forth again
      await teach.post("back", { recipe }).finally(() => setTimeout(() => (currentTarget.disabled = false), 1000));
      toast(`The station is back on ${previous}.`);
    }
    return [
      h("div", { class: "figure" }, `The recipe on station ${station().name}`, h("b", {}, !alive ? "The station is not running" : name || "None yet")),
      alive && previous && h("button", { onclick: goBack }, `Go back to ${previous}`),
    ];
  }, { class: "card row spread in-use" });
}

const expectation = ({ parts, share, at_most, tried }) => h("div", { class: "figure tally" }, h("b", {}, percent(share)),
  h("h3", {}, parts === "bad" ? "of bad parts slip through" : "of good parts are thrown out"),
  `Tried on ${count(tried)} of your examples. It may be up to ${Math.ceil(100 * at_most)}%.`);

async function result(teach, lesson, picked) {
  const expected = await teach.get("expected", { lesson: lesson.name });
  const numbered = (text) => sentence(text.replace(PICTURE_FILE, (_, id) => `picture ${lesson.mentioned.indexOf(id) + 1}`));
  const mentioned = lesson.mentioned.map((id) => ({ id, picture: id }));
  return h("section", { class: "card stack lesson" },
    h("div", { class: "row spread" }, h("h2", {}, `Recipe ${lesson.name}`), h("span", { class: "muted" }, new Date(lesson.time).toLocaleString())),
    h("div", { class: "halves" }, expected.map(expectation)),
    h("p", { class: "muted" }, "That holds for parts like the examples, in the same light.",
      lesson.task === "anomaly" && " It knows only good parts, so run some bad ones to see that it catches them."),
    lesson.advice.map((line) => h("p", { class: "notice" }, numbered(line))),
    mentioned.length > 0 && teach.product.kind === "parts" && h("div", { class: "stack numbered" }, picker(teach, mentioned, picked)),
    h("details", {}, h("summary", {}, "Details for the integrator"),
      h("ul", {}, lesson.summary.map((line) => h("li", {}, line))), h("code", {}, lesson.command)),
    h("div", { class: "row end" }, nextButton(teach, "live", "Next: go live")));
}

export function trainStep(teach) {
  const picked = new Set();
  async function train() {
    const { warning } = teach.product;
    if (!warning || (await confirmed("Train anyway?", warning, "Train anyway"))) await teach.post("train", { afresh: Boolean(warning) });
  }
  return teach.part(() => [teach.product, teach.busy, teach.jobOf("train")?.state], async () => {
    const { examples, classes, lessons: [lesson], warning } = teach.product;
    if (teach.jobOf("train")?.state === "running") return h("p", { class: "muted" }, "The line keeps running. You may leave this page.");
    if (!examples) return h("div", { class: "card empty" }, h("p", {}, "There are no examples yet."), nextButton(teach, "name", "Name the pile"));
    const names = (passes) => classes.filter((each) => each.passes === passes).map(({ name, count: n }) => `${name} (${count(n)})`).join(", ");
    return [
      h("section", { class: "card stack" },
        h("div", { class: "row spread" },
          h("div", { class: "plan" }, badge("pass"), h("span", {}, names(true) || "nothing yet"),
            badge("reject"), h("span", {}, names(false) || "whatever looks different")),
          h("button", { class: !lesson && "primary", disabled: teach.busy, onclick: train }, lesson ? "Train again" : "Start training")),
        warning && h("p", { class: "notice" }, warning), failure(teach.jobOf("train")),
        teach.jobOf("train")?.state === "cancelled" && h("p", { class: "notice" }, "Training was cancelled. Nothing has changed.")),
      lesson && (await result(teach, lesson, picked)),
    ];
  });
}

function changes(changed) {
  const [grid, more] = [h("div", { class: "grid changes" }), h("div", { class: "row" })];
  const side = (word, outcome, label) => h("div", {}, h("span", { class: "muted" }, `${word} `), badge(outcome), " ", label);
  const card = (change) => h("div", { class: "change" },
    h("div", { class: "tile" }, h("img", { src: `/api/archive/verdicts/${change.entry}/thumbnails/0`, loading: "lazy", alt: "The part" })),
    side("Was", change.old, change.old_label), side("Now", change.new, change.new_label));
  function show() {
    grid.append(...changed.slice(grid.childElementCount, grid.childElementCount + PAGE / 2).map(card));
    fill(more, grid.childElementCount < changed.length && h("button", { onclick: show }, "Show more"));
  }
  show();
  return [grid, more];
}

function findings({ parts, table, changed, corrections, notes }) {
  const moves = Object.keys(OUTCOMES).flatMap((old) => Object.entries(table[old] ?? {})
    .filter(([now, number]) => number && now !== old).map(([now, number]) => ({ old, now, number })));
  const moved = moves.reduce((sum, { number }) => sum + number, 0);
  const right = corrections.filter((each) => each.right).length;
  return [
    h("p", { class: "finding" }, `Of ${count(parts)} parts in the archive, ${moved ? count(moved) : "none"} would get another verdict.`),
    moves.length > 0 && h("div", { class: "moves" }, moves.map(({ old, now, number }) => [h("b", {}, count(number)), badge(old), "→", badge(now)])),
    corrections.length > 0 && h("p", {}, `Corrected parts that it now gets right: ${count(right)} of ${count(corrections.length)}.`),
    h("p", { class: "muted" }, h("small", {}, notes.map(sentence).join(" "))),
    changed.length > 0 && changes(changed),
  ];
}

export function liveStep(teach) {
  const lesson = () => teach.product.lessons[0];
  const isLive = () => station().status?.recipe === lesson()?.id;
  async function putLive({ currentTarget }) {
    currentTarget.disabled = true;
    await teach.post("live", { lesson: lesson().name }).finally(() => (currentTarget.disabled = false));
  }
  return [inUse(teach), teach.part(() => [lesson()?.name, station().status?.recipe, station().alive, teach.busy, teach.state.job?.id], () => {
    if (!lesson()) return h("div", { class: "card empty" }, h("p", {}, "There is no recipe yet."), nextButton(teach, "train", "Train one"));
    if (isLive()) {
      return h("div", { class: "card stack" },
        h("p", { class: "notice good" }, `${lesson().name} is live. Correct any wrong verdict under Live or Archive, then train again.`),
        h("div", { class: "row end" }, h("a", { class: "button primary", href: "#live" }, "Watch the line")));
    }
    const heading = h("h2", {}, `New recipe ${lesson().name}`);
    const put = h("button", { class: "primary", disabled: !station().alive, onclick: putLive }, "Put it live");
    if (station().alive && !station().status.recipe) {
      return h("section", { class: "card stack" }, h("div", { class: "row spread" }, heading, put),
        h("p", { class: "muted" }, "This is the station's first recipe, so there are no verdicts to compare it with."));
    }
    const job = teach.jobOf("trial");
    const trial = job?.trial?.lesson === lesson().name && job.trial.station === station().name && job.trial;
    const checked = Boolean(trial) || job?.state === "failed";
    const check = () => teach.post("trial", { lesson: lesson().name });
    return h("section", { class: "card stack" },
      h("div", { class: "row spread" }, heading, h("div", { class: "row" },
        h("button", { class: !checked && "primary", disabled: teach.busy, onclick: check }, checked ? "Check again" : "Check it first"),
        checked && put)),
      station().status?.recipe_name === lesson().name && h("p", { class: "notice" },
        "The live recipe has this name but differs, as after its threshold was moved under Set up. This would replace it."),
      failure(job), trial ? findings(trial) : h("p", { class: "muted" }, "See how it would have judged the parts in the archive. This changes nothing on the line."));
  })];
}
