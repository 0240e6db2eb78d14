// Gradio's scroll_to_output runs before the result is drawn, when there is nothing to scroll to.
window.hansReveal = (id) => {
  const scroll = () => {
    const element = document.getElementById(id);
    const isTyping = document.activeElement.matches("textarea, input[type=text], input[type=number]");
    if (!element || !element.innerText.trim() || isTyping) return;
    // A short message leaves the fields above it in view.
    element.scrollIntoView({ block: element.offsetHeight > 300 ? "start" : "nearest" });
  };
  // Twice, because the frame of a Space grows only after its content has.
  setTimeout(scroll, 100);
  setTimeout(scroll, 500);
};
