// From what a visitor does to changes of the state.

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
