// What every view builds on.
export { h, fill, toast, dialog, confirmed } from "./dom.js";
export { get, post, url, ensureLogin } from "./requests.js";
export { station, stations, choose, onEvent, query, go } from "./feed.js";
export { photo, photoUrl, badge, chart, bars, count, percent, clock, OUTCOMES } from "./widgets.js";
