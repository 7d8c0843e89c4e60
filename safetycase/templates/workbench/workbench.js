// Keeps a page in step with the files. Everything else works without a script.
"use strict";

const address = new URL(location.href);
if (address.searchParams.has("token") || address.searchParams.has("did")) {
  // A copied address should hold no secret, and a page that is loaded again should not repeat its notice.
  address.searchParams.delete("token");
  address.searchParams.delete("did");
  history.replaceState(null, "", address);
}

let unsaved = "unsaved" in document.body.dataset;
document.addEventListener("input", () => { unsaved = true; });

// Saving changes the files before the next page arrives. To reload then would call off the way to that page.
let leaving = false;
addEventListener("beforeunload", () => { leaving = true; });
addEventListener("pageshow", () => { leaving = false; });

const faulty = document.querySelector("[aria-invalid]") ?? document.querySelector(".fault, .notice .warning");
const next = document.querySelector("[data-next]");
if (faulty?.matches("[aria-invalid]") || (faulty && (unsaved || faulty.closest(".notice")))) {
  if (!faulty.matches("[aria-invalid]")) faulty.tabIndex = -1;
  faulty.closest("details")?.setAttribute("open", "");
  faulty.focus({ preventScroll: true });
  (faulty.closest(".field") ?? faulty).scrollIntoView({ block: "center" });
} else if (next?.matches("[tabindex]")) next.focus();
else next?.scrollIntoView({ block: "center" });

// A diagram that is wider than the screen starts at its middle, where the top claim is.
for (const stage of document.querySelectorAll(".stage")) stage.scrollLeft = (stage.scrollWidth - stage.clientWidth) / 2;

// A menu closes on Escape, and on a click elsewhere.
const openMenu = () => document.querySelector(".more[open]");
document.addEventListener("click", (event) => {
  if (!event.target.closest(".more")) openMenu()?.removeAttribute("open");
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  openMenu()?.querySelector("summary").focus();
  openMenu()?.removeAttribute("open");
});

function warn(text) {
  const line = document.getElementById("behind");
  if (line.textContent !== text) line.textContent = text;
  line.hidden = !text;
}

function catchUp() {
  if (unsaved || leaving) warn("The files have changed since this page was made, so what it shows may be out of date.");
  else location.reload();
}

async function followLive(live) {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  const shown = (part) => part.outerHTML.replace(/name="once" value="\w+"/g, ""); // that value is new each time
  if (!fresh) catchUp();
  else if (shown(fresh) !== shown(live)) live.replaceWith(fresh); // replacing it would lose the focus and any selection
}

async function follow() {
  try {
    const live = document.getElementById("live");
    const response = await fetch(document.body.dataset.watch);
    if (!response.ok) warn("The workbench was started again. Open the new address that it printed.");
    else if (live) await followLive(live);
    else if ((await response.json()).unchanged) warn("");
    else catchUp();
  } catch {
    warn("The workbench has stopped, so this page may be out of date.");
  }
  setTimeout(follow, 500);
}
setTimeout(follow, 500);
