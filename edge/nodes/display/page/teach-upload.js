// Adding photos and folders, one request for each file, so that a bad file costs only itself.
import { confirmed, count, ensureLogin, h, post, url } from "./core.js";

const MOST_FAULTS_SHOWN = 50;
const CLUTTER = /(^|\/)(\.|__MACOSX\/|@eaDir\/|Thumbs\.db$|desktop\.ini$)/i;
const uploads = new Map(); // by product; one goes on while the user looks at another view

const pathOf = (file) => file.webkitRelativePath || file.name;
addEventListener("beforeunload", (event) => [...uploads.values()].some(({ running }) => running) && event.preventDefault());

async function send(upload, file, { product, mostBytes, split, labelOf }) {
  const name = pathOf(file);
  if (file.size > mostBytes) return upload.faults.push(`${name}: is over ${mostBytes / 2 ** 20} MB; save it as a JPEG`);
  const added = await post(url("/api/teach/upload", { product, name, label: labelOf(file), split }), file);
  upload.added += added.pictures.length;
  upload.duplicates += added.duplicates;
  upload.faults.push(...added.left_out);
}

async function run(files, options) {
  const upload = { total: files.length, done: 0, added: 0, duplicates: 0, faults: [], running: true };
  uploads.set(options.product, upload);
  try {
    for (; upload.done < files.length && !upload.stopped; upload.done += 1) await send(upload, files[upload.done], options);
  } catch (error) {
    upload.faults.unshift(`${pathOf(files[upload.done])}: ${error.message}`);
  }
  if (upload.done < files.length) upload.faults.unshift(`Not sent: ${count(files.length - upload.done)}. Choose them again to go on.`);
  upload.running = false;
}

// The folders within the chosen one are the names, or else that folder itself. A file beside them goes to the pile.
function folderNames(files) {
  const folders = (file) => pathOf(file).split("/").slice(0, -1);
  const depth = files.some((file) => folders(file).length > 1) ? 1 : 0;
  return (file) => folders(file)[depth];
}

function report({ added, duplicates, faults }) {
  return h("div", { class: `notice ${faults.length ? "" : "good"}` },
    h("b", {}, `${count(added)} added.`), duplicates > 0 && ` ${count(duplicates)} already there.`,
    faults.length > 0 && h("ul", { class: "faults" }, faults.slice(0, MOST_FAULTS_SHOWN).map((fault) => h("li", {}, fault)),
      faults.length > MOST_FAULTS_SHOWN && h("li", {}, `and ${count(faults.length - MOST_FAULTS_SHOWN)} more`)));
}

export function uploadCard(teach) {
  const { name: product, kind } = teach.product;
  const upload = () => uploads.get(product);
  const [split, sorted] = [0, 1].map(() => h("input", { type: "checkbox" }));

  async function onchange({ target }) {
    const files = [...target.files].filter((file) => !CLUTTER.test(pathOf(file)));
    target.value = "";
    const labelOf = sorted.checked ? folderNames(files) : () => null;
    const names = [...new Set(files.map(labelOf).filter(Boolean))];
    if (names.length && !(await confirmed("Use these names?", names.join(", "), "Upload"))) return;
    await ensureLogin();
    await run(files, { product, mostBytes: teach.state.most_bytes, split: split.checked, labelOf });
    teach.refresh();
  }

  function chooser(text, props) {
    const input = h("input", { type: "file", multiple: true, hidden: true, onchange, ...props });
    return [h("button", { onclick: () => input.click() }, text), input];
  }

  const progress = teach.part(() => [upload()?.running, upload()?.done], () => upload() && [
    h("progress", { max: upload().total, value: upload().done }),
    `${count(upload().done)} of ${count(upload().total)} sent. Keep this page open.`,
  ]);
  return h("section", { class: "card stack" }, h("h2", {}, "Or upload photos"),
    h("p", { class: "muted" }, "They teach best if taken by this camera, in this light."),
    teach.part(() => upload()?.running ? "running" : upload(), () => upload()?.running
      ? [progress, h("button", { onclick: () => (upload().stopped = true) }, "Stop sending")]
      : [
        kind === "parts" && h("div", {}, h("label", { class: "tick" }, split, "Each photo shows several parts"),
          h("label", { class: "tick" }, sorted, "Name them after their folders")),
        h("div", { class: "row" }, chooser("Choose photos", { accept: "image/*,.heic,.heif" }), chooser("Choose a folder", { webkitdirectory: true })),
        upload() && report(upload()),
      ]));
}
