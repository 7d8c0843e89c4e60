// The transcript viewer: J and K move through the list, and / goes to the search.
const viewer = document.getElementById("viewer");

if (viewer) {
  const search = viewer.querySelector("[type=search]");
  const rows = document.getElementById("rows");
  const episode = document.getElementById("episode");
  const chosen = new URLSearchParams(location.search).has("row");

  // An address that is copied must name this very episode, even if the list opened it unasked.
  if (viewer.dataset.address) history.replaceState(null, "", viewer.dataset.address + location.hash);

  const current = rows.querySelector("[aria-current]");
  if (current) rows.scrollTop = current.offsetTop - rows.clientHeight / 4;
  for (const mark of episode.querySelectorAll("details mark")) mark.closest("details").open = true;
  const stacked = episode.offsetTop > rows.offsetTop;
  const hasMessage = document.querySelector(".notice, .fault");
  if (chosen && stacked && !location.hash && !hasMessage) episode.scrollIntoView();

  // A menu applies at once when it is used with a pointer. Arrow keys would send it at every option.
  let pointed = false;
  search.form.addEventListener("pointerdown", () => { pointed = true; });
  search.form.addEventListener("keydown", () => { pointed = false; });
  search.form.addEventListener("change", (event) => {
    if (pointed && event.target.matches("select")) search.form.requestSubmit();
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === search && event.key === "Escape") search.blur();
    if (event.target.matches("input, textarea, select")) return;
    const direction = { j: "next", k: "prev" }[event.key.toLowerCase()];
    const isWriting = episode.querySelector("textarea")?.value.trim(); // a stray key must not lose a comment
    if (direction && !isWriting) viewer.querySelector(`[rel=${direction}]`)?.click();
    if (event.key === "/") {
      event.preventDefault();
      search.focus();
      search.select();
    }
  });
}
