// Search, sorting, zoom, tooltips and the topic panel. Users' text moves only as nodes or textContent.
"use strict";
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panelOf = (id) => document.getElementById(`about-${id}`)?.content;
const linkedTopic = (hash) => /^#topic-(\d+)$/.exec(hash)?.[1];

// The table

const FIRST_ROWS = 25;
const tableBody = one("#topic-table tbody");
const search = one("#search");
const showAll = one("#show-all");
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const searchTexts = new Map();
let rowLimit = FIRST_ROWS;
let found = []; // the ids that match the search, in the table's order

function searchText(id) {
  if (!searchTexts.has(id)) {
    searchTexts.set(id, fold(all("[data-search]", panelOf(id)).map((part) => part.textContent).join(" ")));
  }
  return searchTexts.get(id);
}

function filterTable() {
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  const rows = [...tableBody.rows];
  found = rows.map((row) => row.dataset.id).filter((id) => words.every((word) => searchText(id).includes(word)));
  const shown = new Set(found.slice(0, rowLimit));
  for (const row of rows) row.hidden = !shown.has(row.dataset.id);
  one("#found").textContent = words.length ? `${found.length} of ${rows.length} topics match` : "";
  showAll.hidden = found.length <= rowLimit;
  showAll.textContent = `Show all ${found.length} topics`;
}

function sortTable(header) {
  const current = header.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : header.dataset.order === "ascending";
  one("#topic-table [aria-sort]").removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const compare = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const column = header.cellIndex;
  const sign = ascending ? 1 : -1;
  tableBody.append(...[...tableBody.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
  filterTable();
}

search.addEventListener("input", filterTable);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !found.length) return;
  event.preventDefault(); // or the same key press would reach the panel's Close button
  location.hash = `topic-${found[0]}`;
});
showAll.addEventListener("click", () => {
  const firstAdded = found[rowLimit];
  rowLimit = Infinity;
  filterTable();
  one(`tr[data-id="${firstAdded}"] a`).focus();
});
for (const header of all("#topic-table th")) header.addEventListener("click", () => sortTable(header));
tableBody.addEventListener("click", (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) one("a", event.target.closest("tr")).click();
});
filterTable();

// The map is one tab stop, with the arrow keys inside it

const treemap = one(".treemap");
const legend = all(".legend button");
const visibleTiles = () => all(".family:not([hidden]) .tile");

function setTabStop(stop) {
  for (const tile of all(".tile")) tile.tabIndex = tile === stop ? 0 : -1;
}

function zoom(chosen) {
  all(".family").forEach((family, at) => {
    family.hidden = chosen !== null && at !== chosen;
    family.classList.toggle("zoomed", at === chosen);
    legend[at]?.setAttribute("aria-pressed", at === chosen);
  });
  setTabStop(visibleTiles()[0]);
}

legend.forEach((button, at) =>
  button.addEventListener("click", () => zoom(button.getAttribute("aria-pressed") === "true" ? null : at)),
);
treemap.addEventListener("keydown", (event) => {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  const tiles = visibleTiles();
  const tile = tiles.at((tiles.indexOf(event.target) + step) % tiles.length);
  setTabStop(tile);
  tile.focus();
});
zoom(null);

// Tooltips

const tip = one("#tip");

function tipText(target) {
  const cell = target.closest("#confusion td[style]");
  if (!cell) return target.closest("[data-tip]")?.dataset.tip;
  const label = one("#confusion tr").cells[cell.cellIndex].textContent;
  return `${cell.parentElement.cells[0].textContent}\n${cell.textContent} labelled ${label}`;
}

function showTip(target, x, y) {
  tip.textContent = tipText(target) ?? "";
  tip.hidden = !tip.textContent;
  if (tip.hidden) return;
  tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${y + tip.offsetHeight + 24 < innerHeight ? y + 18 : y - tip.offsetHeight - 10}px`;
}

document.addEventListener("mousemove", (event) => showTip(event.target, event.clientX, event.clientY));
document.addEventListener("focusin", ({ target }) => {
  const { left, top, height } = target.getBoundingClientRect();
  showTip(target, left, top + Math.min(height, 40));
});
document.addEventListener("scroll", () => (tip.hidden = true));

// The topic panel follows the address, so a topic can be linked to and Back returns to the one before

const detail = one("#detail");
const openTopic = () => linkedTopic(location.hash);

function followAddress() {
  const panel = panelOf(openTopic());
  if (!panel) return detail.close();
  one("#detail-body").replaceChildren(panel.cloneNode(true));
  const stepping = detail.contains(document.activeElement);
  if (!detail.open) detail.showModal();
  if (!stepping) one("#close").focus();
  detail.scrollTop = 0;
  detail.dispatchEvent(new Event("topic"));
}

function stepTopic(step) {
  if (found.length) location.hash = `topic-${found.at((found.indexOf(openTopic()) + step) % found.length)}`;
}

addEventListener("hashchange", followAddress);
addEventListener("DOMContentLoaded", followAddress);
one("#previous").addEventListener("click", () => stepTopic(-1));
one("#next").addEventListener("click", () => stepTopic(1));
one("#close").addEventListener("click", () => detail.close());
detail.addEventListener("click", (event) => event.target === detail && detail.close()); // the backdrop
detail.addEventListener("close", () => {
  if (openTopic() && !detail.open) location.hash = "-"; // names nothing, so the page does not scroll
});
document.addEventListener("click", (event) => {
  // In a notebook's frame, the browser would resolve these links against the notebook's address.
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  location.hash = link.getAttribute("href");
  document.getElementById(link.getAttribute("href").slice(1))?.scrollIntoView();
});
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") tip.hidden = true;
  if (detail.open) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) stepTopic(step);
  } else if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
