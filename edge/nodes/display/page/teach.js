// The Teach view: its steps, and the state that they share. All of that state is the node's.
import { count, fill, get, go, h, onEvent, post, query, station, url } from "./core.js";
import { collectStep } from "./teach-collect.js";
import { examplesStep, nameStep } from "./teach-name.js";
import { productList } from "./teach-products.js";
import { liveStep, trainStep } from "./teach-train.js";

const POLL_MS = 600;
const RETRY_MS = 3000;
const STEPS = {
  collect: { title: "Collect", build: collectStep },
  name: { title: "Name", build: nameStep, note: (product) => `${count(product.pile)} to do` },
  examples: { title: "Review", build: examplesStep, note: (product) => `${count(product.examples)} named` },
  train: { title: "Train", build: trainStep },
  live: { title: "Go live", build: liveStep },
};
const DOING = { group: "Grouping", train: "Training", trial: "Checking" };

export function mount(root) {
  const name = query().get("product");
  let parts = [];
  let [timer, asked, taken, gone] = [null, 0, 0, false];

  const teach = {
    state: null,
    product: null,
    changes: 0, // made from this page
    get busy() { return teach.state.job?.state === "running"; },
    get: (path, params) => get(`/api/teach/${path}`, { product: name, ...params }),
    link: (step) => url("#teach", { product: name, step }),
    go: (step) => gone || go("teach", { product: name, step }),
    jobOf: (kind) => (teach.state.job?.kind === kind && teach.state.job.product === name ? teach.state.job : null),
    refresh,
    async post(path, body) {
      const answer = await post(`/api/teach/${path}`, { product: name, station: station().name, ...body });
      teach.changes += 1;
      await refresh();
      return answer;
    },
    // An element that is drawn again whenever what `facts` returns has changed. `draw` may be async.
    part(facts, draw, props = { class: "stack" }) {
      const element = h("div", props);
      let [known, turn] = [undefined, 0];
      async function update() {
        if (known === (known = JSON.stringify(facts() ?? null))) return;
        const mine = ++turn;
        try {
          const content = await draw();
          if (mine === turn) fill(element, content);
        } catch (error) {
          setTimeout(() => (known = undefined), RETRY_MS);
          throw error;
        }
      }
      parts.push(update);
      update();
      return element;
    },
  };

  const update = () => parts.forEach((part) => part());

  async function refresh() {
    const mine = ++asked;
    let state, fault;
    await get("/api/teach/state", {}, { quiet: true }).then((answer) => (state = answer), (error) => (fault = error));
    if (gone || mine < taken) return;
    taken = mine;
    clearTimeout(timer);
    timer = setTimeout(refresh, POLL_MS);
    if (fault) {
      if (fault.status && !teach.state) fill(root, h("p", { class: "notice bad" }, fault.message));
      return;
    }
    const [isFirst, before] = [!teach.state, teach.product];
    Object.assign(teach, { state, product: state.products.find((product) => product.name === name) });
    if (!isFirst && !before === !teach.product) return update();
    parts = [];
    fill(root, h("div", { class: "stack" }, teach.product ? steps(teach) : productList(teach)));
  }

  const stopListening = onEvent((event) => event.type === "stations" && update());
  refresh();
  return () => {
    gone = true;
    clearTimeout(timer);
    stopListening();
  };
}

function steps(teach) {
  const { pile, examples, name, kind } = teach.product;
  const wanted = query().get("step");
  const current = Object.hasOwn(STEPS, wanted) ? wanted : pile ? "name" : examples ? "examples" : "collect";
  const tab = ([key, { title, note }], at) =>
    h("a", { href: teach.link(key), "aria-current": key === current ? "step" : "false" },
      h("i", {}, at + 1), h("b", {}, title), note && teach.part(() => note(teach.product), () => note(teach.product), {}));
  return [
    h("div", { class: "row spread" }, h("div", { class: "row" }, h("h1", {}, name), h("span", { class: "tag" }, kind)),
      h("a", { class: "button", href: "#teach" }, "All products")),
    h("nav", { class: "steps", "aria-label": "Steps" }, Object.entries(STEPS).map(tab)),
    jobBar(teach),
    STEPS[current].build(teach),
  ];
}

// Its button stays the same element while the bar moves, or a tap could be lost.
function jobBar(teach) {
  const job = () => teach.state.job;
  const progress = teach.part(job, () => teach.busy && [
    h("div", { class: "row spread" }, h("h2", {}, `${DOING[job().kind]} ${job().product}`),
      h("span", { class: "muted" }, job().stage, job().total > 1 && `: ${count(job().done)} of ${count(job().total)}`)),
    h("progress", job().total > 1 ? { max: job().total, value: job().done } : {}),
  ]);
  return teach.part(() => teach.busy, () => teach.busy &&
    h("div", { class: "card job" }, progress, h("button", { onclick: () => teach.post("cancel") }, "Cancel")));
}
