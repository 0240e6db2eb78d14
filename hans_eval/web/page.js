// Gradio's scroll_to_output runs before the result is drawn, when there is nothing to scroll to.
window.hansReveal = (element) => {
  const scroll = () => {
    if (!element?.innerText.trim()) return;
    // A short message leaves the fields above it in view.
    element.scrollIntoView({ block: element.offsetHeight > 450 ? "start" : "nearest" });
  };
  // Twice, because the frame of a Space grows only after its content has.
  const timers = [setTimeout(scroll, 100), setTimeout(scroll, 500)];
  // A visitor who has moved on is not pulled back.
  for (const action of ["pointerdown", "keydown", "input", "wheel"]) {
    addEventListener(action, () => timers.forEach(clearTimeout), { once: true, capture: true });
  }
};

// Gradio reloads the page after a network cut. So what a visitor entered is kept for as long as the browser's tab.
{
  const KEY = "hans-eval";
  let kept = { values: {}, tabs: [] };
  // A frame may be denied its storage, and storage can be full.
  try {
    kept = JSON.parse(sessionStorage.getItem(KEY)) ?? kept;
  } catch {}
  const save = () => {
    try {
      sessionStorage.setItem(KEY, JSON.stringify(kept));
    } catch {}
  };

  window.hansKept = (name) => kept.values[name];
  window.hansKeep = (name, value) => {
    kept.values[name] = value; // undefined forgets it
    save();
  };
  // Gradio's own events stop while it is cut off.
  addEventListener("input", ({ target }) => {
    const box = target.closest(".hans-kept");
    if (box) hansKeep(box.id, target.value);
  });
  addEventListener("pagehide", () => {
    kept.tabs = [...document.querySelectorAll("[role=tab][aria-selected=true]")].map((tab) => tab.textContent);
    save();
  });

  window.hansResume = async () => {
    if (!Object.keys(kept.values).length) return;
    hansKeep("ran", undefined);
    document.body.classList.add("hans-reloaded");
    addEventListener("input", () => document.body.classList.remove("hans-reloaded"), { once: true });
    for (const title of kept.tabs) {
      [...document.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === title)?.click();
      await new Promise((drawn) => setTimeout(drawn, 300)); // a tab's own tabs exist only once it is open
    }
  };
}
