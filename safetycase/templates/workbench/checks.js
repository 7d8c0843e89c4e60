// Lets the queue of checks be worked by keyboard. Its buttons work without a script too.
"use strict";

// The next episode can arrive between the two halves of a double press, and the second half would label it unread.
const PAUSE = 400; // milliseconds
const controls = document.getElementById("controls");
if (controls) {
  function ready() {
    controls.disabled = false;
    document.getElementById("number")?.focus({ preventScroll: true });
  }
  controls.disabled = true;
  setTimeout(ready, PAUSE);
  controls.form.addEventListener("submit", () => setTimeout(() => { controls.disabled = true; }));
  addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });

  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target.closest("a, button")) return; // it presses what has the focus
    const pressed = [...controls.querySelectorAll("[aria-keyshortcuts]")].find(
      (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
    );
    if (!pressed) return;
    event.preventDefault();
    pressed.click();
  });
}
