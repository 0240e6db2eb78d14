// What the Score tab holds, and how it is drawn. It changes only in the browser, and at once.

const form = element.querySelector(".hans-form");
const limitMb = Number(form.dataset.limitMb);
const maxFiles = Number(form.dataset.maxFiles);
const byId = (id) => document.getElementById(id);
const pasteBox = byId("pasted");
const optionFields = [...form.querySelectorAll(".hans-field [name]")];
const isTypedIn = (field) => Boolean(field?.matches("textarea, [type=text]"));
const hasChoices = (field) => Boolean(field?.matches("select, [type=radio]"));

const emptyState = () => ({
  input: "files", // which one is scored: example, files or paste
  example: "",
  files: [],
  several: "",
  pasted: "",
  longPaste: null, // a file in place of the text, since a browser can freeze on a box with thousands of lines
  pairs: [],
  options: { example: {}, files: {}, paste: {} },
  pairOptions: {}, // which outlast any predictions
  problem: "", // that keeps a request from being sent
});
let state = { ...emptyState(), ...hansKept("score"), problem: "" };
pasteBox.value = state.pasted;
let requestNumber = 0;
let typingTimer;
let lastUsed = null; // the field that caused the request, if one did
let isFreshPaste = false; // as against an edit, whose author stays in the box
let isBrowsing = false; // a key is down that steps through a field's choices
let awaitsEnter = false;
let hasMovedOn = false; // to another field, which the answer must not scroll away
let clears = 0;
let uploadsUnderWay = 0;

const optionsOf = (field) => (byId("pairs").contains(field) ? state.pairOptions : state.options[state.input]);
const has = (input) =>
  Boolean({ example: state.example, files: state.files.length, paste: state.pasted.trim() || state.longPaste }[input]);

// Options that were set while there was nothing to score go to the new input.
function startInput(input) {
  const waiting = has(state.input) ? {} : state.options[state.input];
  if (!has(state.input)) state.options[state.input] = {};
  state.options[input] = waiting;
  state.input = input;
}

function unusedName(name) {
  const isTaken = (candidate) => state.files.some((file) => file.name === candidate);
  let candidate = name;
  for (let copy = 2; isTaken(candidate); copy++) candidate = name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
  return candidate;
}

function holdFiles(files, kept) {
  state.files = [...kept];
  for (const file of files) state.files.push({ ...file, name: unusedName(file.name) });
  state.several = "";
  if (!has("files")) state.options.files = {};
}

function holdPaste(text, file = null) {
  [state.pasted, state.longPaste] = [text, file];
  if (!has("paste")) state.options.paste = {};
}

// Options that were set before there were pairs go to the first ones.
function startPairs() {
  if (state.pairs.length) state.pairOptions = {};
  delete state.pairOptions.data;
  if (state.input === "example") state.input = "files";
}

function fileItem(file, onRemove) {
  const item = document.createElement("li");
  const name = document.createElement("span");
  name.textContent = file.name;
  const remove = document.createElement("button");
  remove.textContent = "Remove";
  remove.setAttribute("aria-label", `Remove ${file.name}`);
  remove.onclick = () => change(onRemove);
  item.append(name, remove);
  return item;
}

// Different systems can have different label orders.
function predictionFileItem(file) {
  const item = fileItem(file, () => holdFiles([], state.files.filter((other) => other !== file)));
  if (state.several !== "systems" || state.input !== "files") return item;
  const order = document.createElement("select");
  order.innerHTML = byId("option-label_order").innerHTML;
  order.options[0].textContent = "label order: as in the options";
  order.setAttribute("aria-label", `Label order of ${file.name}`);
  order.value = file.label_order ?? "";
  order.oninput = () => change(() => (file.label_order = order.value), order);
  item.append(order);
  return item;
}

function drawInputs() {
  const count = state.files.length;
  const restingFiles = count > 0 && state.input !== "files";
  const held = `${count} ${count === 1 ? "file" : "files"} held${restingFiles ? ", and not scored now" : ""}:`;
  byId("files-held").textContent = count ? held : `Or drop them here. Each may have ${limitMb} MB.`;
  // A field that is in use keeps its focus.
  if (!byId("file-names").contains(lastUsed)) byId("file-names").replaceChildren(...state.files.map(predictionFileItem));
  const longPastes = state.longPaste ? [state.longPaste] : [];
  byId("long-paste").replaceChildren(...longPastes.map((file) => fileItem(file, () => holdPaste(""))));
  if (pasteBox.value !== state.pasted) pasteBox.value = state.pasted;
  byId("choose-files").textContent = count ? "Choose other files" : "Choose files";
  byId("add-files").hidden = !count;
  byId("several").hidden = count < 2 || restingFiles;
  for (const radio of byId("several").elements) radio.checked = radio.value === state.several;
  byId("use-files").hidden = !restingFiles;
  byId("use-paste").hidden = state.input === "paste" || !has("paste");
  byId("upload").classList.toggle("scored", state.input === "files" && has("files"));
  byId("paste").classList.toggle("scored", state.input === "paste" && has("paste"));
}

function drawOptions() {
  for (const field of optionFields) {
    const value = optionsOf(field)[field.name] ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.value !== value) field.value = value;
  }
  const options = state.options[state.input];
  const set = optionFields.filter((field) => byId("options").contains(field) && options[field.name]);
  byId("options-set").textContent = set.length ? `: ${set.length} set` : "";
  const ownPairs = state.pairs.map((file) => file.name).join(", ");
  byId("pairs-held").textContent = ownPairs || state.pairOptions.data || "HANS, or your own";
  byId("remove-pairs").hidden = !ownPairs;
  byId("built-in-pairs").hidden = Boolean(ownPairs);
  // An example takes no options, so none may be seen beside it.
  byId("options").hidden = byId("pairs").hidden = state.input === "example";
}

function holdsAnything() {
  const options = Object.keys({ ...state.options[state.input], ...state.pairOptions });
  return [state.input, "files", "paste"].some(has) || state.pairs.length + options.length > 0;
}

function drawStatus(status, isError = false) {
  byId("held").hidden = !(holdsAnything() || state.problem || uploadsUnderWay);
  byId("form-status").textContent = status;
  byId("form-status").className = isError ? "hans-message error" : "";
  byId("retry").hidden = !isError || !has(state.input);
  if (isError) hansReveal(byId("form-status"));
}
