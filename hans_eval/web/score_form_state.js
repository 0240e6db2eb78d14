// What the Score tab holds, and how it is drawn. It changes only in the browser, and at once.

const form = element.querySelector(".hans-form");
const limitMb = Number(form.dataset.limitMb);
const maxFiles = Number(form.dataset.maxFiles);
const byId = (id) => document.getElementById(id);
const pasteBox = byId("pasted");
const optionFields = [...form.querySelectorAll(".hans-field [name]")];
const isTypedIn = (field) => Boolean(field?.matches("textarea, [type=text]"));
const hasChoices = (field) => Boolean(field?.matches("select, [type=radio]"));
const isAboutOwnPairs = (field) => byId("pair-fields").contains(field);

const emptyState = () => ({
  input: "none", // which one is scored: none, example, files or paste
  example: "",
  files: [],
  several: "",
  pasted: "",
  longPaste: null, // a file in place of the text, since a browser can freeze on a box with thousands of lines
  pairs: [],
  // Those of "none" were set before there was an input, and go to the first one.
  options: { none: {}, example: {}, files: {}, paste: {} },
  pairOptions: {},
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

const optionsOf = (field) => (isAboutOwnPairs(field) ? state.pairOptions : state.options[state.input]);

function startInput(input) {
  state.options[input] = state.input === "none" ? state.options.none : {};
  state.options.none = {};
  state.input = input;
}

function dropInput(input) {
  state.options[input] = {};
  if (state.input === input) state.input = "none";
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
  if (kept.length) state.input = "files"; // the files that were held keep their options
  else startInput("files");
}

function holdPaste(text, file, isNew) {
  state.pasted = text;
  state.longPaste = file;
  if (!file && !text.trim()) dropInput("paste");
  else if (isNew) startInput("paste");
  else state.input = "paste";
}

function removeFile(file) {
  state.files = state.files.filter((other) => other !== file);
  state.several = "";
  if (!state.files.length) dropInput("files");
}

function holdPairs(files) {
  if (state.pairs.length) state.pairOptions = {}; // those that were set before there were pairs go to the first ones
  state.pairs = files;
  for (const options of Object.values(state.options)) delete options.data;
  if (state.input === "example") state.input = "none";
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
  const item = fileItem(file, () => removeFile(file));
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
  byId("long-paste").replaceChildren(...longPastes.map((file) => fileItem(file, () => holdPaste(state.pasted, null, true))));
  if (pasteBox.value !== state.pasted) pasteBox.value = state.pasted;
  byId("choose-files").textContent = count ? "Choose other files" : "Choose files";
  byId("add-files").hidden = !count;
  byId("several").hidden = count < 2 || restingFiles;
  for (const radio of byId("several").elements) radio.checked = radio.value === state.several;
  byId("use-files").hidden = !restingFiles;
  byId("use-paste").hidden = state.input === "paste" || !(state.pasted.trim() || state.longPaste);
  byId("upload").classList.toggle("scored", state.input === "files");
  byId("paste").classList.toggle("scored", state.input === "paste");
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
  byId("pairs-held").textContent = ownPairs || options.data || "HANS, or your own";
  byId("remove-pairs").hidden = !ownPairs;
  byId("built-in-pairs").hidden = Boolean(ownPairs);
  // An example takes no options, so none may be seen beside it.
  byId("options").hidden = byId("pairs").hidden = state.input === "example";
}

function holdsAnything() {
  const options = [...Object.keys(state.options.none), ...Object.keys(state.pairOptions)];
  const inputs = [...state.files, ...state.pairs, state.pasted, state.longPaste].filter(Boolean);
  return state.input !== "none" || inputs.length + options.length > 0;
}

function drawStatus(status, isError = false) {
  byId("held").hidden = !(holdsAnything() || state.problem || uploadsUnderWay);
  byId("form-status").textContent = status;
  byId("form-status").className = isError ? "hans-message error" : "";
  byId("retry").hidden = !isError || state.input === "none";
  if (isError) hansReveal(byId("form-status"));
}
