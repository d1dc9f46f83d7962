// Step 1: filling the pile.
import { count, h, station } from "./core.js";
import { tile } from "./teach-pictures.js";
import { uploadCard } from "./teach-upload.js";

const LIMITS = { parts: [100, 200, 500, 1000], boards: [20, 50, 100, 300] };
const NEWEST = 16;

function cameraCard(teach) {
  const { name, kind } = teach.product;
  const any = () => teach.state.collections.find((each) => each.station === station().name);
  const ours = () => (any() && (any().product === name || !any().ended) ? any() : null);
  const running = () => Boolean(ours() && !ours().ended);
  const limit = h("select", { value: LIMITS[kind][1] }, LIMITS[kind].map((each) => h("option", { value: each }, `${count(each)} ${kind}`)));
  const progress = teach.part(ours, () => ours() && [
    h("div", { class: "figure tally" }, h("b", {}, count(ours().parts)),
      ours().ended ? `collected. ${ours().ended}` : `of ${count(ours().limit)} collected for ${ours().product}`),
    running() && h("progress", { max: ours().limit, value: ours().parts }),
    Object.entries(ours().left_out).map(([cause, parts]) => h("p", { class: "muted" }, `${count(parts)} left out: ${cause}`)),
  ]);
  const start = () => teach.post("collect", { limit: Number(limit.value) });
  return h("section", { class: "card stack" }, h("h2", {}, "Run them under the camera"),
    h("p", { class: "muted" }, `Good and bad ${kind} may come mixed. Keep them apart on the belt.`), progress,
    teach.part(() => [running(), station().alive], () => running()
      ? h("button", { onclick: () => teach.post("stop") }, "Stop collecting")
      : [
        !station().alive && h("p", { class: "notice" }, "The station is not running. Start it, or upload photos."),
        h("div", { class: "row bottom" }, h("label", { class: "field" }, "Stop after", limit),
          h("button", { class: "primary", disabled: !station().alive, onclick: start }, "Start collecting")),
      ]));
}

export function collectStep(teach) {
  async function group() {
    if (teach.state.collections.some((each) => each.product === teach.product.name && each.station === station().name)) await teach.post("stop");
    await teach.post("group");
    teach.go("name");
  }
  const newest = async () => (await teach.get("pile", { limit: NEWEST })).items.map((item) => tile(teach, item));
  return [
    h("div", { class: "halves" }, cameraCard(teach), uploadCard(teach)),
    h("section", { class: "card stack" },
      h("div", { class: "row spread" },
        teach.part(() => teach.product.pile, () => h("h2", {}, teach.product.pile ? `In the pile: ${count(teach.product.pile)}` : "The pile is empty")),
        teach.part(() => !teach.product.pile || teach.busy, () =>
          h("button", { class: "primary", disabled: !teach.product.pile || teach.busy, onclick: group }, "Next: group the pile"))),
      teach.part(() => teach.product.pile, newest, { class: `tiles ${teach.product.kind}` })),
  ];
}
