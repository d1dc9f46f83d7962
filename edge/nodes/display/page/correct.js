// Correcting a verdict in one tap: a button for each label, a new label, and undo.
import { get, h, post, toast } from "./core.js";

// `part` is {id} or {station, run, seq}. `onChange(label | null)` hears of each stored correction.
export function correctionButtons(part, verdict, onChange = () => {}) {
  const root = h("div", { class: "correct" });
  let labels = [];
  let correction = null;
  let busy = false;

  async function correct(label) {
    if (busy) return;
    busy = true;
    root.setAttribute("aria-busy", "true");
    const before = correction;
    try {
      const answer = await post("/api/archive/correct", { ...part, label });
      correction = answer.correction;
      toast(answer.message, label === null ? undefined : { label: "Undo", run: () => correct(before) });
      onChange(correction);
      draw();
    } catch {
      // `post` has shown why
    } finally {
      busy = false;
      root.removeAttribute("aria-busy");
    }
  }

  function askForLabel() {
    const name = h("input", { type: "text", required: true, maxlength: 100, "aria-label": "New label" });
    const onsubmit = (event) => {
      event.preventDefault();
      correct(name.value);
    };
    const save = h("button", { class: "primary" }, "Save");
    const cancel = h("button", { type: "button", onclick: draw }, "Cancel");
    root.lastChild.replaceWith(h("form", { class: "correct-choices", onsubmit }, name, save, cancel));
    name.focus();
  }

  function draw() {
    // An unsure part may well be what the station took it for, so its own label is an answer too.
    const isRight = (label) => label === verdict.label && verdict.outcome !== "unsure";
    const offered = labels.filter((label) => label !== correction && !isRight(label));
    const title = correction === null ? "Wrong? Tap what it really is." : ["Corrected to ", h("strong", {}, correction)];
    root.replaceChildren(
      h("p", { class: "correct-title" }, ...[title].flat()),
      h(
        "div",
        { class: "correct-choices" },
        ...(correction === null ? [] : [h("button", { class: "primary", onclick: () => correct(null) }, "Undo correction")]),
        ...offered.map((label) => h("button", { onclick: () => correct(label) }, label)),
        h("button", { class: "correct-new", onclick: askForLabel }, "+ New label"),
      ),
    );
  }

  get("/api/archive/choices", { ...part, recipe: verdict.recipe }).then(
    (choices) => {
      ({ labels, correction } = choices);
      draw();
    },
    draw,
  );
  return root;
}
