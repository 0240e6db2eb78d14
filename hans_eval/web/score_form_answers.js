// Each change sends the server a whole copy of the state. Only the answer to the last one is shown.

const TYPING_PAUSE_MS = 400;

function request() {
  const longPaste = state.input === "paste" && state.longPaste;
  return JSON.stringify({
    number: requestNumber,
    example: state.input === "example" ? state.example : "",
    files: state.input === "files" ? state.files : longPaste ? [longPaste] : [],
    several: state.several,
    pasted: state.input === "paste" ? state.pasted : "",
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
  hasMovedOn = false;
  outdateResult();
  drawInputs();
  drawOptions();
  hansKeep("score", holdsAnything() ? state : undefined);
  awaitsEnter = isBrowsing && hasChoices(field);
  if (awaitsEnter) return askForEnter(field);
  if (state.problem) return drawStatus(state.problem, true);
  if (uploadsUnderWay) return drawStatus("Uploading\u2026");
  drawStatus("Scoring\u2026");
  typingTimer = setTimeout(() => trigger("submit"), isTypedIn(field) ? TYPING_PAUSE_MS : 0);
}

// An arrow key passes over choices that nobody meant, so none is scored yet.
function askForEnter(field) {
  drawStatus("");
  noteBeside(boxOf(field), "note", "Press Enter to score with this choice.").classList.add("current");
}

const boxOf = (field) => field.closest("[data-field], li, section");
const askAgain = () => change(() => {});
const awaitsAnswer = () =>
  document.body.classList.contains("hans-outdated") && !state.problem && !uploadsUnderWay && !awaitsEnter;

function fail() {
  if (awaitsAnswer()) drawStatus("The server did not answer, so nothing was scored.", true);
}

function fileOfSystem(name) {
  const names = JSON.parse(byId("score-result").querySelector("[data-systems]").dataset.systems);
  return state.files[names.indexOf(name)];
}

// Open the fields that an answer names. Returns one that it needs, if there is any.
function pointAtFields(answer) {
  const boxes = [...form.querySelectorAll("[data-field]")];
  const named = (names) => boxes.filter((box) => names.includes(box.dataset.field));
  const needed = named(answer.dataset.needs.split(" "));
  const all = [...needed, ...named(answer.dataset.hints.split(" "))];
  for (const box of boxes) box.classList.toggle("named", all.includes(box));
  for (const box of all) box.closest("details")?.setAttribute("open", "");
  return needed.find((box) => box.offsetParent);
}

function noteBeside(box, kind, ...content) {
  byId("beside-field")?.remove();
  const note = document.createElement("div");
  note.id = "beside-field";
  note.className = `hans-message ${kind}`;
  note.append(...content);
  note.setAttribute("role", kind === "error" ? "alert" : "status");
  box.append(note);
  return note;
}

// With the title and a count of the warnings, since a figure alone may pass for a plain official one.
function inBrief(answer) {
  const [title, headline] = [".hans-report h1", ".headline"].map((part) => answer.querySelector(part).textContent);
  const warnings = answer.querySelectorAll(".warning").length;
  const caution = warnings ? ` The report has ${warnings === 1 ? "a warning" : `${warnings} warnings`}.` : "";
  const threshold = lastUsed.name === "max_false_entailment" && answer.dataset.threshold;
  const finding = threshold ? `Use a threshold of ${threshold}. The report says what it costs` : headline;
  return `${title}. ${finding}.${caution}`;
}

// A phone cannot show a field and the result together. So an error or a figure goes to whoever types, and
// otherwise an error goes to the field that settles it.
function showAnswer() {
  const answer = byId("score-result")?.querySelector(`[data-answers="${requestNumber}"]`);
  if (!answer || !awaitsAnswer()) return;
  document.body.classList.remove("hans-outdated", "hans-error-moved");
  drawStatus("");
  byId("beside-field")?.remove();
  const neededBox = pointAtFields(answer);
  const typingBox = isTypedIn(lastUsed) && lastUsed === document.activeElement ? boxOf(lastUsed) : null;
  const error = answer.querySelector(".hans-message.error");
  const headline = answer.querySelector(".headline");
  const errorBox = error && (typingBox ?? neededBox);
  if (errorBox) {
    noteBeside(errorBox, "error", ...error.cloneNode(true).childNodes);
    document.body.classList.add("hans-error-moved");
    hansReveal(errorBox);
  } else if (headline && typingBox && !isFreshPaste) {
    noteBeside(typingBox, "note", inBrief(answer));
    hansReveal(typingBox);
  } else if (!hasMovedOn && (neededBox || error || headline)) {
    hansReveal(neededBox ?? byId("score-result-view"));
  }
}
