// From what a visitor does to changes of the state.

const MAX_BOX_LINES = 1000;
const MAX_BOX_CHARACTERS = 100_000;

let uploads = Promise.resolve(); // they take effect in the order in which they were chosen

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

// `start` takes effect at once, so that options which are set during the upload belong to its files.
function receive(chosen, start, hold, room = () => maxFiles) {
  if (!chosen.length) return;
  const clearsBefore = clears;
  uploadsUnderWay++;
  change(start);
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

const receiveNew = (chosen) => receive(chosen, () => startInput("files"), (files) => holdFiles(files, []));
const receiveMore = (chosen) =>
  receive(chosen, () => (state.input = "files"), (files) => holdFiles(files, state.files), () => maxFiles - state.files.length);
const receivePairs = (chosen) => receive(chosen, startPairs, (files) => (state.pairs = files));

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

connectChooser("choose-files", "new-files", receiveNew);
connectChooser("add-files", "more-files", receiveMore);
connectChooser("choose-pairs", "new-pairs", receivePairs);
connectDrop("upload", receiveNew);
connectDrop("pairs", receivePairs);

for (const button of form.querySelectorAll("[data-example]")) {
  button.onclick = () => change(() => Object.assign(state, { example: button.dataset.example, input: "example" }));
}

const isLong = (text) => text.length > MAX_BOX_CHARACTERS || text.split("\n").length > MAX_BOX_LINES;

// Mending a line keeps the options. Replacing most of the text, or a long paste, makes a new input.
function receivePaste(text, isNew) {
  const start = () => (isNew ? startInput("paste") : (state.input = "paste"));
  if (isLong(text)) {
    const name = `pasted text (lines: ${text.trimEnd().split("\n").length.toLocaleString("en")})`;
    return receive([new File([text], "pasted.txt")], start, ([file]) => holdPaste("", { ...file, name }));
  }
  start();
  change(() => holdPaste(text), pasteBox);
}

let replacesText = false; // only for the first of the events that a text of several lines can fire
pasteBox.addEventListener("beforeinput", (event) => {
  const { value, selectionStart, selectionEnd } = pasteBox;
  replacesText = isFreshPaste = 2 * (selectionEnd - selectionStart) >= value.trim().length;
  const inserted = event.data ?? event.dataTransfer?.getData("text/plain") ?? "";
  if (!isLong(inserted)) return;
  event.preventDefault();
  receivePaste(value.slice(0, selectionStart) + inserted + value.slice(selectionEnd), replacesText);
});
pasteBox.oninput = (event) => {
  receivePaste(pasteBox.value, replacesText || !event.isTrusted); // a script gives no notice of what it replaces
  replacesText = false;
};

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

form.addEventListener("keydown", (event) => {
  isBrowsing = hasChoices(event.target) && !["Enter", "Tab", " "].includes(event.key) && !event.altKey;
  if (event.key !== "Enter" || !awaitsEnter) return;
  event.preventDefault();
  askAgain();
});
for (const action of ["keyup", "pointerdown"]) addEventListener(action, () => (isBrowsing = false), true);
form.addEventListener("focusout", (event) => {
  const movesWithinChoices = event.relatedTarget?.name === "several" && event.target.name === "several";
  if (!awaitsEnter || movesWithinChoices) return;
  askAgain();
  hasMovedOn = true;
});

// A refusal's choice fills in all of its fields. It may stand in the form, or in the result's place.
addEventListener("click", ({ target }) => {
  if (!target.dataset?.choice) return;
  change(() => {
    for (const [name, value] of Object.entries(JSON.parse(target.dataset.choice))) {
      const [, system, order] = (name === "label_order" && value.match(/^(.*)=(.*)$/s)) || [];
      if (system) fileOfSystem(system).label_order = order;
      else optionsOf(byId(`option-${name}`))[name] = value;
    }
  });
});

byId("several").onchange = (event) => change(() => (state.several = event.target.value), event.target);
byId("use-files").onclick = () => change(() => (state.input = "files"));
byId("use-paste").onclick = () => change(() => (state.input = "paste"));
byId("retry").onclick = askAgain;
byId("remove-pairs").onclick = () => change(() => Object.assign(state, { pairs: [], pairOptions: {} }));
byId("clear").onclick = () =>
  change(() => {
    clears++;
    state = emptyState();
  });

window.hansScoreForm = { request, fail, resume: () => holdsAnything() && askAgain() };
new MutationObserver(showAnswer).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["data-answers"],
});
drawInputs();
drawOptions();
