// Choosing a product, or starting one.
import { confirmed, count, go, h } from "./core.js";
import { inUse } from "./teach-train.js";

const KINDS = {
  parts: ["Parts", "Each part gets one name. For seeds, beans, leaves or screws."],
  boards: ["Boards", "Each defect is found and named where it lies. For boards, sheets or tiles."],
};

function starter(teach) {
  const name = h("input", { type: "text", required: true, maxlength: 60, placeholder: "Such as Sunflower seeds" });
  const choice = ([kind, [title, text]]) => h("label", { class: "choice" },
    h("input", { type: "radio", name: "kind", value: kind, checked: kind === "parts" }),
    h("span", {}, h("b", {}, title), h("br"), h("span", { class: "muted" }, text)));
  async function onsubmit(event) {
    event.preventDefault();
    const product = await teach.post("create", { product: name.value, kind: new FormData(event.target).get("kind") });
    go("teach", { product: product.name, step: "collect" });
  }
  return h("form", { class: "card stack", onsubmit }, h("h2", {}, "Start a new product"),
    h("label", { class: "field" }, "Product name", name), h("div", { class: "halves" }, Object.entries(KINDS).map(choice)),
    h("div", { class: "row end" }, h("button", { class: "primary" }, "Start teaching")));
}

export function productList(teach) {
  async function remove({ name }) {
    const text = "It leaves this list. Its pictures stay on the disk, and the station keeps its recipe.";
    if (await confirmed(`Remove ${name}?`, text, "Remove")) await teach.post("remove-product", { product: name });
  }
  const card = (product) => h("div", { class: "card stack" },
    h("div", { class: "row spread" }, h("h2", {}, product.name), h("span", { class: "tag" }, product.kind)),
    h("p", { class: "muted" }, `${count(product.examples)} named, ${count(product.pile)} to do, `,
      product.lessons.length ? `trained ${new Date(product.lessons[0].time).toLocaleDateString()}` : "not trained yet"),
    h("div", { class: "row spread" }, h("button", { class: "primary", onclick: () => go("teach", { product: product.name }) }, "Open"),
      h("button", { onclick: () => remove(product) }, "Remove")));
  return [
    inUse(teach),
    teach.part(() => teach.state.products, () => teach.state.products.map(card), { class: "grid products" }),
    starter(teach),
  ];
}
