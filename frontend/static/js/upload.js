/** The upload page: takes dropped files and folders, and sends them ahead of the form in small pieces. */

import { byId } from "./dom.js";

const PIECE_BYTES = 4 * 2 ** 20;
const TRIES = 3;

const form = /** @type {HTMLFormElement} */ (byId("upload"));
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement | null} */ (form.querySelector(`input[name="${name}"]`));
const picker = /** @type {HTMLInputElement} */ (field("uploads"));
const sent = /** @type {HTMLProgressElement} */ (byId("sent"));
/** @type {Map<string, File>} Keyed by path, relative to what was dropped. */
let chosen = new Map();

/** @param {string} text */
function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

/** @param {[string, File][]} files */
function choose(files) {
  const limit = Number(form.dataset.largest);
  const large = files.find(([, file]) => file.size > limit);
  showProblem(large ? `${large[0]} is larger than the limit of ${limit / 1e9} GB. Split it first.` : "");
  chosen = new Map(large ? [] : files);
  const names = [...chosen.keys()];
  byId("chosen").textContent = names.length > 3 ? `${names.length} files` : names.join(", ") || "or click to choose";
  const title = field("title");
  if (title && !title.value && names.length) title.value = names[0].split("/")[0].replace(/\.\w+$/, "");
}

/**
 * @param {any} entry A dropped file or folder.
 * @returns {Promise<[string, File][]>}
 */
async function filesOf(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, failed) => entry.file(done, failed))]];
  const reader = entry.createReader();
  const files = [];
  // readEntries returns at most 100 entries per call.
  for (let some; (some = await new Promise((done, failed) => reader.readEntries(done, failed))).length; ) {
    for (const child of some) if (!child.name.startsWith(".")) files.push(await filesOf(child));
  }
  return files.flat();
}

/**
 * @param {string} address
 * @param {Blob} body
 */
async function put(address, body) {
  const headers = { "X-CSRFToken": field("csrfmiddlewaretoken")?.value ?? "" };
  for (let tries = 1; tries <= TRIES; tries++) {
    const response = await fetch(address, { method: "PUT", headers, body, redirect: "manual" }).catch(() => null);
    if (response?.status === 204) return;
    if (response?.status === 400) throw new Error(await response.text());
    await new Promise((resolve) => setTimeout(resolve, 500 * tries));
  }
  throw new Error("The files could not be sent. Check the connection, and that you are still logged in.");
}

async function send() {
  const upload = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  Object.assign(sent, { hidden: false, value: 0, max: [...chosen.values()].reduce((sum, file) => sum + file.size, 1) });
  for (const [name, file] of chosen) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE_BYTES) {
      const piece = file.slice(offset, offset + PIECE_BYTES);
      await put(`${form.dataset.pieces}${upload}/?${new URLSearchParams({ name, offset: `${offset}` })}`, piece);
      sent.value += piece.size;
    }
  }
  /** @type {HTMLInputElement} */ (field("upload")).value = upload;
}

picker.addEventListener("change", () => choose([...(picker.files ?? [])].map((file) => [file.name, file])));
// Accept drops anywhere on the page, because the browser would open a file that misses the drop zone.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
});
document.addEventListener("dragleave", () => byId("drop").classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  const entries = [...(event.dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const plain = [...(event.dataTransfer?.files ?? [])];
  choose(entries.length ? (await Promise.all(entries.map(filesOf))).flat() : plain.map((file) => [file.name, file]));
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("send").toggleAttribute("disabled", true);
  try {
    if (chosen.size) await send();
    picker.value = "";
    form.submit();
  } catch (error) {
    showProblem(/** @type {Error} */ (error).message);
  } finally {
    sent.hidden = true;
    byId("send").toggleAttribute("disabled", false);
  }
});
