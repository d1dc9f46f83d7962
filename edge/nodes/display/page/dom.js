// Making elements. Text only ever becomes text nodes.
const SVG_TAGS = new Set("svg g path rect circle ellipse line polyline polygon text tspan image defs pattern".split(" "));
const PROPERTIES = new Set(["value", "checked", "selected"]);
const toasts = document.getElementById("toasts");

const nodes = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

// h("button", {class: "primary", onclick, disabled: false, style: {width: "5%"}}, "Text", [more], null)
export function h(tag, props, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.append(...nodes(children));
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value == null || (value === false && !name.startsWith("aria-"))) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2).toLowerCase(), value);
    else if (name === "style") {
      for (const [key, part] of Object.entries(value)) {
        element.style.setProperty(key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), part);
      }
    } else if (!PROPERTIES.has(name)) element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  for (const name of PROPERTIES) if (props?.[name] != null) element[name] = props[name]; // after min and max
  return element;
}

// Replaces an element's children, which are given as to h.
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

// action: {label, run}, a button such as Undo.
export function toast(text, action, kind = "") {
  const act = () => (note.remove(), action.run());
  const note = h("div", { class: `toast ${kind}` }, h("span", {}, text), action && h("button", { onclick: act }, action.label));
  ([...document.querySelectorAll("dialog[open]")].pop() ?? document.body).append(toasts); // or a dialog would cover it
  fill(toasts, note);
  setTimeout(() => note.remove(), action || kind ? 10000 : 5000);
}

// Opens a modal dialog, and returns it. It is removed when it closes.
export function dialog(title, ...children) {
  const box = h("dialog", { "aria-label": title }, h("h2", {}, title), children);
  box.addEventListener("close", () => box.remove());
  document.body.append(box);
  box.showModal();
  return box;
}

export function confirmed(title, text, yes) {
  return new Promise((resolve) => {
    const buttons = [
      h("button", { onclick: () => box.close() }, "Cancel"),
      h("button", { class: "primary", onclick: () => box.close("yes") }, yes),
    ];
    const box = dialog(title, h("p", {}, text), h("div", { class: "row end" }, buttons));
    box.addEventListener("close", () => resolve(box.returnValue === "yes"));
  });
}

document.addEventListener("close", () => document.body.append(toasts), true);
