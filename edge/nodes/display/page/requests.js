// Asking the display node, and logging in to it.
import { dialog, h, toast } from "./dom.js";

const button = document.getElementById("login");
let loggedIn = false;
let asking = null;

// An error that the user has seen needs no second report.
class Shown extends Error {}
addEventListener("unhandledrejection", (event) => event.reason instanceof Shown && event.preventDefault());

export function url(path, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function send(path, options) {
  let response, content;
  try {
    response = await fetch(path, options);
    content = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  } catch {
    throw new Shown("The display does not answer. Check the network, then try again.");
  }
  if (response.ok) return content;
  const text = content?.error ?? `The display could not do that (error ${response.status}).`;
  throw Object.assign(new Shown(text[0].toUpperCase() + text.slice(1)), { status: response.status });
}

function show(error) {
  if (!error.cancelled) toast(error.message, null, "failure");
  throw error;
}

function posting(body = {}) {
  if (body instanceof Blob || body instanceof FormData) return { method: "POST", body };
  return { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
}

// Both show an error and throw it. {quiet: true} only throws, for polling.
export function get(path, params, { quiet = false } = {}) {
  const answer = send(url(path, params));
  return quiet ? answer : answer.catch(show);
}

export async function post(path, body) {
  try {
    if (!loggedIn) await ensureLogin();
    return await send(path, posting(body)).catch(async (error) => {
      if (error.status !== 401) throw error;
      await ensureLogin();
      return send(path, posting(body));
    });
  } catch (error) {
    return show(error);
  }
}

function setLoggedIn(value) {
  loggedIn = value;
  button.textContent = value ? "Log out" : "Log in";
}

export async function refreshLogin() {
  const state = await send("/api/login");
  setLoggedIn(state.logged_in);
  return state;
}

// Resolves once the user is logged in, and throws if they cancel.
export function ensureLogin() {
  asking ??= refreshLogin()
    .then((state) => state.logged_in || askForPassword(state.trouble))
    .finally(() => (asking = null));
  return asking;
}

function askForPassword(trouble) {
  const field = h("input", { type: "password", autocomplete: "current-password", required: true, maxlength: 200 });
  const fault = h("p", { class: "notice bad", role: "alert", hidden: true });
  async function submit(event) {
    event.preventDefault();
    try {
      await send("/api/login", posting({ password: field.value }));
      setLoggedIn(true);
      box.close();
    } catch (error) {
      Object.assign(fault, { hidden: false, textContent: error.message });
      field.select();
    }
  }
  const cancel = h("button", { type: "button", onclick: () => box.close() }, trouble ? "Close" : "Cancel");
  const box = dialog("Log in", h("form", { class: "stack", onsubmit: submit },
    h("p", { class: "muted" }, "Anyone may look. Changing anything needs the password."),
    trouble
      ? h("p", { class: "notice" }, trouble.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part)))
      : h("label", { class: "field" }, "Password", field),
    fault,
    h("div", { class: "row end" }, cancel, !trouble && h("button", { class: "primary" }, "Log in"))));
  return new Promise((resolve, reject) => box.addEventListener("close", () =>
    loggedIn ? resolve() : reject(Object.assign(new Shown("Not logged in."), { cancelled: true }))));
}

button.addEventListener("click", () =>
  (loggedIn ? send("/api/logout", posting()).then(() => setLoggedIn(false)) : ensureLogin()).catch(show));
