// Adds to a page that is whole without it: pan and zoom, a node's detail, search and the filter.
// The view always follows from the address and its history entry, so Back and a copied link both work.
(() => {
  "use strict";
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const targetOf = (name) => {
    try { return byId(decodeURIComponent(name)); } catch { return null; }
  };

  // A saved page outlives its verdict. Days are in UTC, as they are for the verdict.
  const today = new Date().toISOString().slice(0, 10);
  const lapse = all(".lapse").find((each) => each.dataset.lastDay < today);
  if (lapse) {
    lapse.hidden = false;
    lapse.parentElement.className = "verdict doubt";
    for (const badge of all(".headline .badge, nav .standing .badge")) {
      Object.assign(badge, { className: "badge doubt", textContent: lapse.dataset.headline });
    }
    document.title = document.title.replace(/^[^:]*/, lapse.dataset.headline);
  }

  // One figure at a time. A stage scrolls, so touch and the arrow keys pan it.
  const figures = all(".diagrams figure");
  const chooser = make("select", { ariaLabel: "Figure", hidden: figures.length < 2 });
  let stage;

  function show(figure) {
    if (stage && figure.contains(stage)) return;
    for (const each of figures) each.hidden = each !== figure;
    chooser.value = figure.id;
    stage = figure.querySelector(".stage");
    stage.scrollLeft = (stage.scrollWidth - stage.clientWidth) / 2;
  }

  function zoom(factor, point) {
    const svg = stage.firstElementChild, frame = stage.getBoundingClientRect(), before = svg.getBoundingClientRect();
    const x = point ? point.clientX : frame.left + frame.width / 2;
    const y = point ? point.clientY : frame.top + frame.height / 2;
    const natural = svg.viewBox.baseVal.width;
    stage.style.height = `${frame.height}px`;
    stage.classList.add("zoomed");
    svg.style.width = `${Math.min(Math.max(before.width * factor, natural / 3), natural * 5)}px`;
    const after = svg.getBoundingClientRect(), grown = after.width / before.width;
    stage.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  function reset() {
    stage.classList.remove("zoomed");
    stage.style.height = stage.firstElementChild.style.width = "";
  }

  const tools = make("div", { className: "tools" });
  tools.append(chooser, make("span", { className: "muted", textContent: "Select a node to see its detail. Drag to pan." }));
  const keys = { "-": () => zoom(0.8), "+": () => zoom(1.25), "=": () => zoom(1.25), 0: reset };
  for (const [textContent, ariaLabel, key] of [["−", "Zoom out", "-"], ["+", "Zoom in", "+"], ["Reset", "Reset the zoom", 0]]) {
    tools.append(make("button", { type: "button", textContent, ariaLabel, onclick: keys[key] }));
  }
  const diagrams = document.querySelector(".diagrams");
  diagrams.prepend(tools);
  diagrams.append(diagrams.querySelector(".legend"));
  for (const figure of figures) {
    chooser.append(make("option", { value: figure.id, textContent: figure.lastElementChild.textContent.slice(0, 60) }));
    Object.assign(figure.querySelector(".stage"), { tabIndex: 0, className: "stage live" });
  }
  chooser.onchange = () => go(chooser.value, { figure: chooser.value });
  show(figures[0]);

  let grip = null, dragged = false;
  diagrams.addEventListener("pointerdown", (event) => {
    dragged = false;
    grip = event.pointerType === "mouse" && !event.button && stage.contains(event.target) ? event : null;
  });
  addEventListener("pointermove", (event) => {
    if (!grip || (!dragged && Math.hypot(event.clientX - grip.clientX, event.clientY - grip.clientY) < 4)) return;
    stage.scrollBy(grip.clientX - event.clientX, grip.clientY - event.clientY);
    [grip, dragged] = [event, true];
  });
  addEventListener("pointerup", () => { grip = null; setTimeout(() => { dragged = false; }); });
  diagrams.addEventListener("dragstart", (event) => event.preventDefault());
  diagrams.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !stage.contains(event.target)) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.12 : 1 / 1.12, event);
  }, { passive: false });
  diagrams.addEventListener("keydown", (event) => {
    if (stage.contains(event.target) && !event.ctrlKey && !event.metaKey) keys[event.key]?.();
  });

  // A link to a node opens a copy of its entry, so the reader keeps their place.
  const dialog = byId("detail");
  function detail(article) {
    if (!article) return dialog.close();
    const copy = article.cloneNode(true);
    for (const each of [copy, ...all(".transcript", copy)]) each.removeAttribute("id");
    copy.hidden = false;
    dialog.querySelector(".body").replaceChildren(copy);
    byId("in-place").setAttribute("href", `#${article.id}`);
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("button").focus();
    dialog.scrollTop = 0;
  }
  function close() {
    const { behind = "", opener } = history.state ?? {};
    go(behind);
    focus(stops()[opener]);
  }
  dialog.querySelector("button").onclick = close;
  dialog.oncancel = (event) => { event.preventDefault(); close(); };
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) close();
  });

  // Search and the filter narrow the outline and the entries, and dim the rest of the diagram.
  const search = byId("search"), status = byId("status"), articles = all("main article"), items = all(".tree li");
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const folds = all(".tree details");
  const notices = [...new Set(articles.map((article) => article.parentElement))].map((section) => {
    const notice = make("p", { className: "warning filtered", hidden: true });
    const onclick = () => { search.value = status.value = ""; go(section.id); reveal(section); };
    notice.append(make("span"), " ", make("button", { type: "button", textContent: "Show all", onclick }));
    section.firstElementChild.after(notice);
    return notice;
  });
  let texts, applied = "";
  const query = () => new URLSearchParams([["q", search.value], ["status", status.value]].filter(([, value]) => value)).toString();
  function filter() {
    if (applied === query()) return;
    applied = query();
    texts ??= articles.map((article) => fold(article.textContent));
    const words = fold(search.value).split(/\s+/).filter(Boolean), wanted = status.value, found = new Set();
    const active = Boolean(words.length || wanted);
    articles.forEach((article, index) => {
      const { id, status, tone } = article.dataset;
      const fits = wanted === "not-holding" ? tone === "bad" || tone === "doubt" : !wanted || wanted === status;
      article.hidden = !(fits && words.every((word) => texts[index].includes(word)));
      if (!article.hidden) found.add(id);
    });
    const onTheWay = new Set();
    for (const item of [...items].reverse()) {
      const match = found.has(item.dataset.id);
      item.hidden = !match && !onTheWay.has(item);
      item.classList.toggle("on-the-way", !match);
      if (!item.hidden) onTheWay.add(item.parentElement.closest("li"));
      if (active && onTheWay.has(item)) item.firstElementChild.open = true;
    }
    for (const node of all(".stage .node")) node.classList.toggle("dim", !found.has(node.dataset.id));
    byId("found").value = active ? `${found.size} of ${articles.length} nodes match. The others are hidden below too.` : "";
    for (const notice of notices) {
      const own = all("article", notice.parentElement), left = own.filter((each) => each.hidden).length;
      notice.hidden = !left;
      notice.firstChild.textContent = `A search or filter hides ${left} of the ${own.length} here.`;
    }
  }
  search.form.hidden = false;
  search.form.onsubmit = (event) => event.preventDefault();
  search.oninput = () => go("outline", { typing: true });
  status.onchange = () => go("outline");
  byId("unfold").onclick = () => folds.forEach((each) => { each.open = true; });
  byId("fold").onclick = () => folds.forEach((each) => { each.open = false; });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || dialog.open || event.target.matches("input, select")) return;
    event.preventDefault();
    search.focus();
  });
  addEventListener("beforeprint", () => all(".transcript").forEach((each) => { each.open = true; }));

  // An address is #PLACE, or #PLACE?q=WORDS&status=STATUS. Its history entry adds the figure and, while a node's
  // panel is open, the place that is `behind` it and the link that was its `opener`.
  const place = () => location.hash.slice(1).split("?")[0];
  const address = (name) => (name || query() ? `#${name}${query() && "?"}${query()}` : location.href.split("#")[0]);

  function go(name, more = {}) {
    remember();
    write(more.typing && history.state?.typing ? "replaceState" : "pushState", name, more);
  }

  function write(method, name, more = {}) {
    entry = Math.random().toString(36).slice(2);
    history[method]({ entry, figure: chooser.value, ...more }, "", address(name));
    render();
  }

  // The reader's view is kept for each history entry: the scroll, what is unfolded, and what has the focus. The browser
  // would restore only the scroll, and would do so before the page has the shape that it had then.
  history.scrollRestoration = "manual";
  const stops = () => all("a, button, input, select, summary, section, article, .stage");
  const foldable = () => all("main details, dialog details");
  const storageKey = `safetycase views ${location.pathname}`;
  let entry, views = {};

  function remember() {
    if (!entry) return;
    const unfolded = foldable().flatMap((each, index) => (each.open ? [index] : []));
    views[entry] = { page: scrollY, panel: dialog.scrollTop, unfolded, focused: stops().indexOf(document.activeElement) };
  }

  // A browser may refuse storage. A reload then goes to the place in the address.
  try { views = JSON.parse(sessionStorage.getItem(storageKey)) ?? {}; } catch {}
  addEventListener("pagehide", () => {
    remember();
    try { sessionStorage.setItem(storageKey, JSON.stringify(views)); } catch {}
  });

  function restore(view) {
    const unfolded = new Set(view.unfolded);
    foldable().forEach((each, index) => { each.open = unfolded.has(index); });
    focus(stops()[view.focused]);
    scrollTo(0, view.page);
    dialog.scrollTop = view.panel;
  }

  function focus(element) {
    if (element?.matches("section, article")) element.tabIndex = -1;
    element?.focus({ preventScroll: true });
  }

  function render() {
    const state = history.state ?? {}, target = targetOf(place()), wanted = new URLSearchParams(location.hash.split("?")[1]);
    if (search.value !== (wanted.get("q") ?? "")) search.value = wanted.get("q") ?? "";
    status.value = all("option", status).some((each) => each.value === wanted.get("status")) ? wanted.get("status") : "";
    filter();
    show(figures.includes(target) ? target : byId(state.figure) ?? figures[0]);
    detail("behind" in state ? target : null);
    for (const each of all(".here")) each.classList.remove("here");
    if (!dialog.open) target?.classList.add("here");
  }

  // Scrolls to the target of a link and moves the focus there, so that Tab goes on from it.
  function reveal(target) {
    if (!target) return;
    if (target.matches(".transcript")) target.open = true;
    target.scrollIntoView();
    focus(target.querySelector(":scope > summary, :scope > .stage") ?? target);
  }

  function unfilter(target) {
    if (target?.closest("article[hidden]")) search.value = status.value = "";
  }

  document.addEventListener("click", (event) => {
    if (dragged) return event.preventDefault();
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const target = targetOf(link.getAttribute("href").slice(1));
    if (!target) return;
    event.preventDefault();
    link.closest(".menu")?.removeAttribute("open");
    if (target.matches("article") && link.id !== "in-place" && !link.closest(".tag")) {
      const { behind = place(), opener = stops().indexOf(link) } = history.state ?? {};
      return go(target.id, { behind, opener });
    }
    unfilter(target);
    go(target.id);
    reveal(target);
  });

  // An entry with no state was typed or linked to. Any other was reached by Back, Forward or a reload.
  function arrive() {
    const fresh = !history.state, target = targetOf(place());
    remember();
    entry = history.state?.entry;
    render();
    if (views[entry]) return restore(views[entry]);
    if (fresh) {
      unfilter(target);
      write("replaceState", place());
    }
    if (!dialog.open) reveal(target);
  }
  addEventListener("popstate", arrive);
  arrive();
})();
