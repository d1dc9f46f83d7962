// Steps 2 and 3: naming the pile, and reviewing the examples.
import { badge, count, fill, h } from "./core.js";
import { boardTiles } from "./teach-boxes.js";
import { gallery, knownNames, nameButtons, PAGE, pickable, picker, settle } from "./teach-pictures.js";
import { failure, nextButton } from "./teach-train.js";

const TYPICAL = 8; // a large group shows so many of its most typical, and then its oddest
const ODDEST = 15;

function groupCard(teach, { items, suggestion }, odd) {
  const [title, tiles] = [h("h2"), h("div", { class: "tiles odd-out" })];
  const isWhole = teach.product.kind === "boards" && !items[0].box;
  const noun = teach.product.kind === "parts" ? "alike" : isWhole ? "with nothing suspect" : "like spots";
  const kept = () => items.map(({ id }) => id).filter((id) => !odd.has(id));
  const retitle = () => fill(title, `${count(kept().length)} ${noun}`,
    kept().length < items.length && h("span", { class: "muted" }, `, ${count(items.length - kept().length)} left out`));

  function show(oddest) {
    const hidden = items.length - TYPICAL - oddest;
    const drawn = (some) => some.map((item) => pickable(teach, item, odd, retitle));
    fill(tiles, hidden <= 1 ? drawn(items) : [
      drawn(items.slice(0, TYPICAL)),
      h("button", { class: "tile more", onclick: () => show(oddest + PAGE) }, `${count(hidden)} more`),
      drawn(items.slice(-oddest)),
    ]);
  }

  async function act(label) {
    const chosen = kept();
    if (!chosen.length) return;
    const left = items.filter(({ id }) => odd.delete(id));
    card.inert = true; // or a second tap would name the odd ones too
    await settle(teach, chosen, label).catch((error) => {
      for (const { id } of left) odd.add(id);
      card.inert = false;
      throw error;
    });
  }

  tiles.classList.toggle("boards", isWhole);
  retitle();
  show(ODDEST);
  const card = h("section", { class: "card stack group" }, title, tiles,
    h("div", { class: "row" }, h("b", {}, "These are:"),
      isWhole ? h("button", { onclick: () => act("clear") }, "clear") : nameButtons(knownNames(teach, suggestion), act, suggestion),
      !items[0].box && h("button", { class: "danger", onclick: () => act() }, "Remove")));
  return card;
}

const pictures = (teach, picked, was = () => undefined) => (items) =>
  teach.product.kind === "boards" ? boardTiles(teach, items) : picker(teach, items, picked, was());

export function nameStep(teach) {
  const [odd, boards] = [new Set(), teach.product.kind === "boards"];
  const grouping = () => teach.jobOf("group");
  let singly = boards;

  async function groups() {
    const { pile, examples } = teach.product;
    if (!pile) {
      return h("div", { class: "card empty" }, h("p", {}, examples ? "Everything has a name." : "There is nothing to name yet."),
        examples ? nextButton(teach, "examples", "Next: review") : nextButton(teach, "collect", "Collect some"));
    }
    if (grouping()?.state === "running") return null;
    const found = await teach.get("groups");
    const regroup = h("button", { class: !found.length && "primary", disabled: teach.busy, onclick: () => teach.post("group") },
      found.length ? "Group again" : "Group the pile");
    const advice = !found.length ? "Let the station sort the pile into groups, or name the pictures one by one."
      : `Tap any picture that does not belong, then tap the group's name.${boards ? " A spot that is no defect is clear." : ""}`;
    return [
      failure(grouping()),
      h("div", { class: "row spread lead" }, h("p", {}, advice), regroup),
      found.map((group) => groupCard(teach, group, odd)),
    ];
  }

  const toggle = () => ((singly = !singly), teach.refresh());
  const facts = () => [teach.product.pile, teach.product.classes, teach.state.job?.id, teach.busy, teach.changes];
  const pile = gallery(teach, "pile", pictures(teach, new Set()), undefined, () => singly);
  return [
    teach.part(facts, groups),
    teach.part(() => [teach.product.pile > 0, singly], () => teach.product.pile > 0 && h("section", { class: "card stack" },
      h("div", { class: "row spread" }, h("h2", {}, boards ? "Tap a board to draw boxes on it" : "Name them one by one"),
        h("button", { onclick: toggle }, singly ? "Hide the pile" : "Show the pile")), pile)),
    teach.part(() => teach.product.pile > 0 && teach.product.examples > 0, () => teach.product.pile > 0 && teach.product.examples > 0 &&
      h("div", { class: "row end" }, h("span", { class: "muted" }, "What has no name is not taught."), nextButton(teach, "examples", "Next: review"))),
  ];
}

export function examplesStep(teach) {
  let chosen;
  const current = () => (teach.product.classes.find(({ name }) => name === chosen) ?? teach.product.classes[0])?.name;
  const hint = teach.product.kind === "boards" ? "Tap a board to change its boxes." : "Tap any that are wrong.";

  function row({ name, count: examples, passes, fixed }) {
    const choice = (outcome, value) => h("button", {
      class: outcome, "aria-pressed": passes === value, "aria-label": `${name}: ${outcome}`, disabled: fixed && !value,
      onclick: () => teach.post("passing", { label: name, passes: value }),
    }, badge(outcome));
    return h("div", { class: "class-row" },
      h("button", { class: "class-name", "aria-pressed": name === current(), onclick: () => ((chosen = name), teach.refresh()) },
        h("span", {}, name), h("span", { class: "muted" }, count(examples))),
      choice("pass", true), choice("reject", false));
  }

  const content = h("div", { class: "review" },
    h("section", { class: "card stack" }, h("h2", {}, "Which names pass?"),
      teach.part(() => [teach.product.classes, current()], () => teach.product.classes.map(row)), nextButton(teach, "train", "Next: train")),
    h("section", { class: "card stack" },
      teach.part(current, () => [h("h2", {}, `Examples of ${current()}`), h("span", { class: "muted" }, hint)], { class: "row spread" }),
      gallery(teach, "examples", pictures(teach, new Set(), current), current)));
  return teach.part(() => teach.product.examples > 0, () => teach.product.examples ? content
    : h("div", { class: "card empty" }, h("p", {}, "There are no examples yet."), nextButton(teach, "name", "Name the pile")));
}
