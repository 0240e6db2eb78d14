// What the Score tab holds, and how it is drawn. It changes only in the browser, and at once.

const form = element.querySelector(".hans-form");
const limitMb = Number(form.dataset.limitMb);
const maxFiles = Number(form.dataset.maxFiles);
const byId = (id) => document.getElementById(id);
const pasteBox = byId("pasted");
const optionFields = [...form.querySelectorAll(".hans-field [name]")];
const isTypedIn = (field) => Boolean(field?.matches("textarea, [type=text]"));
const isAboutOwnPairs = (field) => byId("pair-fields").contains(field);

const emptyState = () => ({
  input: "none", // which one is scored: none, example, files or paste
  example: "",
  files: [],
  several: "",
  pairs: null,
  // Those of "none" were set before there was an input, and go to the first one.
  options: { none: {}, example: {}, files: {}, paste: {} },
  pairOptions: {},
  problem: "", // that keeps a request from being sent
});
let state = emptyState();
let requestNumber = 0;
let typingTimer;
let lastUsed = null; // the field that caused the request, if one did
let isFreshPaste = false; // as against an edit, whose author stays in the box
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
  startInput("files");
}

function removeFile(file) {
  state.files = state.files.filter((other) => other !== file);
  state.several = "";
  if (!state.files.length) dropInput("files");
}

function holdPairs(file) {
  state.pairs = file;
  state.pairOptions = {};
  for (const options of Object.values(state.options)) delete options.data;
  if (state.input === "example") state.input = "none";
}

function fileItem(file) {
  const item = document.createElement("li");
  const name = document.createElement("span");
  name.textContent = file.name;
  const remove = document.createElement("button");
  remove.textContent = "Remove";
  remove.setAttribute("aria-label", `Remove ${file.name}`);
  remove.onclick = () => change(() => removeFile(file));
  item.append(name, remove);
  return item;
}

function drawInputs() {
  const count = state.files.length;
  const restingFiles = count > 0 && state.input !== "files";
  const held = `${count} ${count === 1 ? "file" : "files"} held${restingFiles ? ", and not scored now" : ""}:`;
  byId("files-held").textContent = count ? held : `Or drop them here. Each may have ${limitMb} MB.`;
  byId("file-names").replaceChildren(...state.files.map(fileItem));
  byId("choose-files").textContent = count ? "Choose other files" : "Choose files";
  byId("add-files").hidden = !count;
  byId("several").hidden = count < 2 || restingFiles;
  for (const radio of byId("several").elements) radio.checked = radio.value === state.several;
  byId("use-files").hidden = !restingFiles;
  byId("use-paste").hidden = state.input === "paste" || !pasteBox.value.trim();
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
  byId("pairs-held").textContent = state.pairs?.name ?? options.data ?? "HANS, or your own";
  byId("own-pairs").hidden = byId("pair-fields").hidden = !state.pairs;
  byId("built-in-pairs").hidden = Boolean(state.pairs);
  // An example takes no options, so none may be seen beside it.
  byId("options").hidden = byId("pairs").hidden = state.input === "example";
}

function drawStatus(status, isError = false) {
  const holdsAnything = state.input !== "none" || state.files.length || state.pairs || pasteBox.value;
  byId("held").hidden = !(holdsAnything || Object.keys(state.options.none).length || state.problem || uploadsUnderWay);
  byId("form-status").textContent = status;
  byId("form-status").className = isError ? "hans-message error" : "";
  byId("retry").hidden = !isError || state.input === "none";
  if (isError) hansReveal(byId("form-status"));
}
