// News of the stations, and where in the page we are.
import { url } from "./requests.js";

const SILENT_MS = 1250; // five of the node's beats
const GIVE_UP_MS = 4000;
const FULL = 1013;
const listeners = new Map();
let known = [];
let chosen = sessionStorage.getItem("station");

// Each is {name, endpoint, alive, trouble, status}; status is null until the station has been heard.
export const stations = () => known;
export const station = () => known.find(({ name, endpoint }) => chosen === name || chosen === endpoint) ?? known[0];

export const query = () => new URLSearchParams(location.hash.split("?")[1]);
export const go = (view, params) => (location.hash = url(view, params));

export function choose(name) {
  sessionStorage.setItem("station", (chosen = name));
}

// Events: {type: "stations", stations, trouble} a few times a second; {type: "verdict", station, verdict}, not for every
// part; {type: "parts", station, outcomes}; {type: "picture", station, verdict, photos} if asked for;
// {type: "lost", full}. Returns what ends it.
export function onEvent(callback, { pictures = false } = {}) {
  listeners.set(callback, pictures);
  return () => listeners.delete(callback);
}

export function tell(event) {
  if (event.type === "stations") known = event.stations;
  if (event.type === "lost") known = known.map((each) => ({ ...each, alive: false }));
  for (const callback of [...listeners.keys()]) {
    try {
      callback(event);
    } catch (error) {
      reportError(error);
    }
  }
}

export function connect() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live/events`);
  let askedAt = performance.now();
  let timer = setTimeout(again, GIVE_UP_MS);

  function again(closing) {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    tell({ type: "lost", full: closing?.code === FULL });
    setTimeout(connect, closing?.code === FULL ? 5000 : 500);
  }

  function ask() {
    askedAt = performance.now();
    socket.send(!document.hidden && [...listeners.values()].includes(true) ? "pictures" : "news");
    clearTimeout(timer);
    timer = setTimeout(() => {
      tell({ type: "lost" });
      timer = setTimeout(again, GIVE_UP_MS);
    }, SILENT_MS);
  }

  socket.onopen = ask;
  socket.onclose = again;
  socket.onmessage = ({ data }) => {
    const late = performance.now() - askedAt > SILENT_MS; // it was held up on the way, and is no longer news
    ask();
    (late ? [{ type: "lost" }] : JSON.parse(data)).forEach(tell);
  };
}
