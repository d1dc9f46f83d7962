// Set up: aim and focus, the region, and the threshold.
import { fill, h, onEvent, station } from "./core.js";
import { camera } from "./setup-camera.js";
import { threshold } from "./setup-threshold.js";

export function mount(root) {
  const cards = [camera(), threshold()];
  const forgets = h("p", { class: "notice", hidden: true },
    "This station forgets changes when it restarts. Ask whoever set it up to give it a data folder.");
  const warnings = h("div", { class: "stack", hidden: true });
  let told;

  function update() {
    const { alive, status } = station();
    forgets.hidden = !alive || status.remembers;
    const now = alive ? status.warnings : [];
    if (told !== (told = JSON.stringify(now))) {
      fill(warnings, now.map((text) => h("p", { class: "notice" }, text[0].toUpperCase() + text.slice(1)))).hidden = !now.length;
    }
    for (const card of cards) card.update(alive, status);
  }

  fill(root, h("div", { class: "stack" }, warnings, cards.map(({ element }) => element), forgets));
  update();
  const leave = onEvent(({ type }) => (type === "stations" || type === "lost") && update());
  return () => {
    leave();
    for (const card of cards) card.close();
  };
}
