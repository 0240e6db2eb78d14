// The Score tab's state. It changes only here, at once, and the server gets a whole copy with each request.
// Gradio runs this with `element`, `trigger` and `upload` in scope.

const TYPING_PAUSE_MS = 400;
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
let uploads = Promise.resolve(); // they take effect in the order in which they were chosen
let uploadsUnderWay = 0;

// Changes of state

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

// Drawing the form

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

// Asking the server

function request() {
  return JSON.stringify({
    number: requestNumber,
    example: state.input === "example" ? state.example : "",
    files: state.input === "files" ? state.files : [],
    several: state.several,
    pasted: state.input === "paste" ? pasteBox.value : "",
    pairs: state.pairs,
    options: { ...state.options[state.input], ...state.pairOptions },
  });
}

// The result that is shown is not for this form any more.
function outdateResult() {
  requestNumber++;
  clearTimeout(typingTimer);
  document.body.classList.add("hans-outdated");
}

function change(update, field = null) {
  state.problem = "";
  update();
  isFreshPaste &&= field === pasteBox;
  lastUsed = field;
  outdateResult();
  drawInputs();
  drawOptions();
  if (state.problem) return drawStatus(state.problem, true);
  if (uploadsUnderWay) return drawStatus("Uploading\u2026");
  drawStatus("Scoring\u2026");
  typingTimer = setTimeout(() => trigger("submit"), isTypedIn(field) ? TYPING_PAUSE_MS : 0);
}

const askAgain = () => change(() => {});
const awaitsAnswer = () => document.body.classList.contains("hans-outdated") && !state.problem && !uploadsUnderWay;

function fail() {
  if (awaitsAnswer()) drawStatus("The server did not answer, so nothing was scored.", true);
}

// Open the fields that an answer names. Returns one that it needs, if there is any.
function pointAtFields(answer) {
  const named = (names) => [...form.querySelectorAll("[data-field]")].filter((box) => names.includes(box.dataset.field));
  const needed = named(answer.dataset.needs.split(" "));
  const all = [...needed, ...named(answer.dataset.hints.split(" "))];
  for (const box of form.querySelectorAll("[data-field]")) box.classList.toggle("named", all.includes(box));
  for (const box of all) box.closest("details")?.setAttribute("open", "");
  const shown = needed.filter((box) => box.offsetParent);
  return shown.find((box) => box.contains(lastUsed)) ?? shown[0];
}

function noteBeside(box, text, kind) {
  const note = document.createElement("p");
  note.id = "beside-field";
  note.className = `hans-message ${kind}`;
  note.textContent = text;
  note.setAttribute("role", kind === "error" ? "alert" : "status");
  box.append(note);
}

// With the title and a count of the warnings, since a figure alone may pass for a plain official one.
function inBrief(answer) {
  const [title, headline] = [".hans-report h1", ".headline"].map((part) => answer.querySelector(part).textContent);
  const warnings = answer.querySelectorAll(".warning").length;
  const caution = warnings ? ` The report has ${warnings === 1 ? "a warning" : `${warnings} warnings`}.` : "";
  const threshold = lastUsed.name === "max_false_entailment" && answer.dataset.threshold;
  return `${title}. ${threshold ? `Use a threshold of ${threshold}. The report says what it costs` : headline}.${caution}`;
}

// A phone cannot show a field and the result together. So an error goes to its field, as does a typist's figure.
function showAnswer() {
  const answer = byId("score-result")?.querySelector(`[data-answers="${requestNumber}"]`);
  if (!answer || !awaitsAnswer()) return;
  document.body.classList.remove("hans-outdated", "hans-error-moved");
  drawStatus("");
  byId("beside-field")?.remove();
  const neededBox = pointAtFields(answer);
  const typingBox = isTypedIn(lastUsed) && lastUsed === document.activeElement ? lastUsed.parentElement : null;
  const error = answer.querySelector(".hans-message.error");
  const headline = answer.querySelector(".headline");
  const errorBox = error && (neededBox ?? typingBox);
  if (errorBox) {
    noteBeside(errorBox, error.textContent, "error");
    document.body.classList.add("hans-error-moved");
    hansReveal(errorBox);
  } else if (headline && typingBox && !isFreshPaste) {
    noteBeside(typingBox, inBrief(answer), "note");
    hansReveal(typingBox);
  } else if (neededBox || error || headline) {
    hansReveal(neededBox ?? byId("score-result-view"));
  }
}

// Uploading

async function sendFiles(chosen, room) {
  const tooLarge = chosen.find((file) => file.size > limitMb * 2 ** 20);
  if (tooLarge) throw new Error(`${tooLarge.name} is over the limit of ${limitMb} MB. Upload it as a .gz file.`);
  if (chosen.length > room) throw new Error(`The limit here is ${maxFiles} files. Choose fewer.`);
  const send = async (file) => {
    const sent = await upload(file).catch(() => null);
    if (!sent) throw new Error(`${file.name} could not be uploaded. Try again.`);
    return { path: sent.path, name: file.name };
  };
  return Promise.all(chosen.map(send));
}

function receive(chosen, hold, room = () => maxFiles) {
  if (!chosen.length) return;
  const clearsBefore = clears;
  change(() => uploadsUnderWay++);
  uploads = uploads.then(async () => {
    const outcome = await sendFiles(chosen, room()).catch((error) => error);
    change(() => {
      uploadsUnderWay--;
      if (clears !== clearsBefore) return;
      if (outcome instanceof Error) state.problem = outcome.message;
      else hold(outcome);
    });
  });
}

const receiveNew = (chosen) => receive(chosen, (files) => holdFiles(files, []));
const receiveMore = (chosen) =>
  receive(chosen, (files) => holdFiles(files, state.files), () => maxFiles - state.files.length);
const receivePairs = (chosen) => receive(chosen.slice(0, 1), ([file]) => holdPairs(file));

function connectChooser(buttonId, inputId, take) {
  const input = byId(inputId);
  byId(buttonId).onclick = () => input.click();
  input.onchange = () => {
    take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  };
}

function connectDrop(boxId, take) {
  byId(boxId).ondragover = (event) => event.preventDefault();
  byId(boxId).ondrop = (event) => {
    event.preventDefault();
    take([...event.dataTransfer.files]);
  };
}

// Events

connectChooser("choose-files", "new-files", receiveNew);
connectChooser("add-files", "more-files", receiveMore);
connectChooser("choose-pairs", "new-pairs", receivePairs);
connectDrop("upload", receiveNew);
connectDrop("pairs", receivePairs);

for (const button of form.querySelectorAll("[data-example]")) {
  button.onclick = () =>
    change(() => {
      state.example = button.dataset.example;
      state.options.none = {};
      state.input = "example";
    });
}

// Mending a line keeps the options. Replacing most of the text makes a new input.
let replacesText = false;
pasteBox.addEventListener("beforeinput", () => {
  const selected = pasteBox.selectionEnd - pasteBox.selectionStart;
  replacesText = 2 * selected >= pasteBox.value.trim().length;
  isFreshPaste = replacesText;
});
pasteBox.oninput = (event) =>
  change(() => {
    if (!pasteBox.value.trim()) dropInput("paste");
    else if (replacesText || !event.isTrusted) startInput("paste"); // a script gives no notice of what it replaces
    else state.input = "paste";
    replacesText = false;
  }, pasteBox);

for (const field of optionFields) {
  field.oninput = () =>
    change(() => {
      const value = field.type === "checkbox" ? field.checked : field.value;
      if (value) optionsOf(field)[field.name] = value;
      else delete optionsOf(field)[field.name];
    }, field);
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && field.type === "text") askAgain();
  });
}

byId("several").onchange = (event) => change(() => (state.several = event.target.value));
byId("use-files").onclick = () => change(() => (state.input = "files"));
byId("use-paste").onclick = () => change(() => (state.input = "paste"));
byId("retry").onclick = askAgain;
byId("remove-pairs").onclick = () => change(() => holdPairs(null));
byId("clear").onclick = () =>
  change(() => {
    clears++;
    state = emptyState();
    pasteBox.value = "";
  });

window.hansScoreForm = { request, fail };
new MutationObserver(showAnswer).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["data-answers"],
});
drawInputs();
drawOptions();
