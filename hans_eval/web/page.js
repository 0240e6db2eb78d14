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
