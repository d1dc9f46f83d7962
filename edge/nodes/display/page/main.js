// The frame around the views: tabs, the choice of station, and the alarm.
import { fill, h } from "./dom.js";
import { choose, connect, onEvent, station, stations, tell } from "./feed.js";
import { get, refreshLogin } from "./requests.js";

const [root, alarm, picker] = ["view", "alarm", "station"].map((id) => document.getElementById(id));
const tabs = [...document.querySelectorAll("#bar nav a")];
const views = new Map();
let unmount, shown, listed;

function load(view) {
  if (!views.has(view)) {
    const styled = new Promise((done) =>
      document.head.append(h("link", { rel: "stylesheet", href: `/page/${view}.css`, onload: done, onerror: done })));
    views.set(view, styled.then(() => import(`./${view}.js`)));
  }
  return views.get(view);
}

async function route() {
  const wanted = JSON.stringify([location.hash, station()?.name]);
  if (wanted === shown || !station()) return;
  shown = wanted;
  const tab = tabs.find(({ hash }) => hash === location.hash.split("?")[0]) ?? tabs[0];
  const view = await load(tab.hash.slice(1)).catch((error) => ({ mount: (place) => failed(place, error) }));
  if (shown !== wanted) return;
  for (const each of tabs) each.setAttribute("aria-current", each === tab ? "page" : "false");
  document.title = `${tab.textContent} · ${station().name} · edge`;
  unmount?.();
  for (const box of document.querySelectorAll("dialog[open]")) box.close();
  const place = h("div", { class: `view-${tab.hash.slice(1)}` });
  fill(root, place);
  unmount = view.mount(place);
}

function failed(place, error) {
  reportError(error);
  fill(place, h("div", { class: "empty" }, h("p", {}, "This view could not be loaded."),
    h("button", { class: "primary", onclick: () => location.reload() }, "Try again")));
}

function listStations() {
  const names = stations().map(({ name }) => name);
  if (listed === (listed = JSON.stringify([names, station().name]))) return;
  const onchange = ({ target }) => (choose(target.value), route());
  fill(picker, names.length === 1 ? names[0] : h("select", { "aria-label": "Station", value: station().name, onchange },
    names.map((name) => h("option", { value: name }, name))));
}

function sound(text) {
  alarm.hidden = !text;
  if (alarm.textContent !== text) alarm.textContent = text;
}

let lost = false;
onEvent((event) => {
  if (event.type === "lost") {
    lost = true;
    sound(event.full ? "Too many screens show this page. Close one." : "No connection to the display. Trying again…");
  } else if (event.type === "stations") {
    if (lost) refreshLogin();
    lost = false;
    const silent = stations().filter(({ alive }) => !alive).map(({ name }) => `Station ${name} is not running.`);
    const blind = stations().filter(({ alive, status }) => alive && status?.state === "blind");
    sound([...silent, ...blind.map(({ name }) => `Station ${name} sees nothing.`), event.trouble ?? ""].join(" ").trim());
    listStations();
    route();
  }
});
addEventListener("hashchange", route);
refreshLogin();
get("/api/live/stations").then(tell).finally(connect);
