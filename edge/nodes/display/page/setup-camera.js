// Live snapshots, with the magnifier, sharpness and exposure.
import { fill, get, h, percent, photoUrl, station } from "./core.js";
import { placed, regionEditor } from "./setup-region.js";

const EVERY_MS = 300;
const OLD_MS = 1500;
const TOO_BRIGHT = 0.01;
const TOO_DARK = 0.5; // a black belt is as it should be

export function camera() {
  const name = station().name;
  let spot = { x: 0.5, y: 0.5 };
  let peak = 0, shownAt = -Infinity, trouble = "", canSee = false, closed = false;

  const picture = h("img", { alt: "What the camera sees", draggable: "false" });
  const marker = h("div", { class: "marker", hidden: true });
  const veil = h("div", { class: "veil", role: "status" });
  const region = regionEditor(name);
  const stage = h("div", { class: "stage", onclick: look }, picture, marker, region.overlay, veil);
  const detail = h("img", { alt: "The tapped spot, at full size", hidden: true });
  const [sharp, best, bright, dark] = [1, 2, 3, 4].map(() => h("b", {}, "–"));
  const meter = h("progress", { max: 1, value: 0, "aria-label": "Sharpness against the best" });
  const advice = h("p", { class: "muted" });
  const figures = h("section", { class: "card stack figures" },
    h("h2", {}, "Focus"),
    h("div", { class: "magnifier" }, detail),
    h("div", { class: "row spread" },
      h("span", { class: "figure sharpness" }, sharp, "Sharpness"), h("span", { class: "figure" }, best, "Best"),
      h("button", { onclick: () => (peak = 0) }, "Clear")),
    meter,
    h("p", { class: "muted" }, "Stop the belt. Tap a sharp edge in the picture, then turn the lens until the number is highest."),
    h("div", { class: "row spread" }, h("span", { class: "figure" }, bright, "Burnt out"), h("span", { class: "figure" }, dark, "Black")),
    advice);
  const views = h("div", { class: "aiming" }, h("section", { class: "card stack" }, stage, region.controls), figures);
  const none = h("section", { class: "card", hidden: true }, h("h2", {}, "Camera"),
    h("p", { class: "muted" }, "This station measures spectra. It has no picture to aim or focus."));

  function look(event) {
    if (region.isEditing()) return;
    const { left, top, width, height } = stage.getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1).toFixed(4);
    spot = { x: within((event.clientX - left) / width), y: within((event.clientY - top) / height) };
    peak = 0;
  }

  function show(frame, ofThisSpot) {
    const size = frame.overview.box.slice(2);
    stage.style.setProperty("--ratio", size[0] / size[1]);
    picture.src = photoUrl(frame.overview);
    Object.assign(detail, { hidden: false, src: `data:image/png;base64,${frame.detail.data}` });
    placed(marker, frame.detail.box, size).hidden = false;
    if (ofThisSpot) peak = Math.max(peak, frame.sharpness);
    fill(sharp, frame.sharpness.toFixed(1));
    fill(best, peak ? peak.toFixed(1) : "–");
    meter.value = peak && frame.sharpness / peak;
    fill(bright, percent(frame.bright));
    fill(dark, percent(frame.dark));
    const fault = frame.bright > TOO_BRIGHT ? "If the parts look white, dim the light or close the lens a little."
      : frame.dark > TOO_DARK && "If the parts look black, add light or open the lens a little.";
    fill(advice, fault || "Little is lost in white or black.").className = fault ? "notice" : "muted";
  }

  function age() {
    const old = !canSee || performance.now() - shownAt > OLD_MS;
    views.classList.toggle("old", old);
    veil.hidden = !old;
    const words = [picture.src ? "Not live" : "No picture", trouble || "Waiting for the camera…"];
    if (veil.textContent !== words.join("")) fill(veil, h("b", {}, words[0]), h("span", {}, words[1]));
  }

  async function poll() {
    while (!closed) {
      const [askedAt, asked] = [performance.now(), spot];
      let pause = EVERY_MS;
      if (canSee && !document.hidden) {
        try {
          const frame = await get("/api/setup/frame", { station: name, ...asked }, { quiet: true });
          show(frame, asked === spot);
          [shownAt, trouble] = [askedAt, ""]; // by when it was asked for: it may have been held up on the way
        } catch (error) {
          [shownAt, trouble, pause] = [-Infinity, error.message, 1000];
        }
        age();
      }
      await new Promise((done) => setTimeout(done, Math.max(askedAt + pause - performance.now(), 20)));
    }
  }

  const ageing = setInterval(age, 200);
  poll();
  return {
    element: [views, none],
    update(alive, status) {
      const spectra = status?.has_pictures === false;
      [views.hidden, none.hidden] = [spectra, !spectra];
      const could = canSee;
      canSee = alive && !spectra && status.state === "running";
      if (!alive) trouble = "The station cannot be reached.";
      else if (!canSee) trouble = status.state === "blind" ? "The camera sends nothing. Check its cable." : "The station is starting…";
      else if (!could) trouble = "";
      region.update(alive, status);
      age();
    },
    close() {
      closed = true;
      clearInterval(ageing);
    },
  };
}
