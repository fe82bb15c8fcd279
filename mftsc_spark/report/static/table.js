// The table of topics: what it shows, in what order, and its export.
"use strict";
const FIRST_ROWS = 25;
const LEADS = { subtopic: "Subtopic: ", part: "Subtopic ", theme: "Theme: ", example: "Example: ", id: "Id: " };
const tableBody = one("#topic-table tbody");
const tableRows = [...tableBody.rows]; // the largest first
const asWritten = new Map(tableRows.map((row) => [row, all("a, small", row).map((part) => part.textContent)]));
const rowOf = new Map(tableRows.map((row) => [row.dataset.id, row]));
const search = one("#search");
const showAll = one("#show-all");
const bySize = one("#topic-table [aria-sort]");
let rowLimit = FIRST_ROWS;
let result = null; // of the search
let found = []; // the ids that match, in the table's order

function sorted(rows) {
  const header = one("#topic-table [aria-sort]");
  if (!header) return rows;
  const sign = header.ariaSort === "ascending" ? 1 : -1;
  const compare = (a, b) => {
    if (!("value" in a.dataset)) return sign * one("a", a).textContent.localeCompare(one("a", b).textContent);
    return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value); // blanks last
  };
  return rows.toSorted((a, b) => compare(a.cells[header.cellIndex], b.cells[header.cellIndex]));
}

function showMatch(row, match) {
  const [name, terms] = asWritten.get(row);
  const others = [...new Set(match?.places)].filter(({ kind }) => kind !== "name");
  const quoted = others.flatMap(({ kind, text }, at) => [at ? " · " : "", LEADS[kind] ?? "", ...marked(text, result, 90)]);
  const isInTerms = others.every(({ kind, text }) => kind === "term" && terms.split(", ").includes(text));
  one("a", row).replaceChildren(...(match ? marked(name, result) : [name]));
  one("small", row).replaceChildren(...(!match ? [terms] : isInTerms ? marked(terms, result) : quoted));
}

function showTable() {
  const matches = new Map(result?.matches.map((match) => [rowOf.get(match.id), match]));
  const rows = sorted(result ? [...matches.keys()] : tableRows);
  found = rows.map((row) => row.dataset.id);
  tableBody.replaceChildren(...rows);
  rows.forEach((row, at) => {
    row.hidden = at >= rowLimit;
    showMatch(row, matches.get(row));
  });
  const how = result?.matches.length && !result.matches.some((match) => match.hasAll) ? "part of " : "";
  one("#found").textContent = result ? `${rows.length} of ${tableRows.length} topics match ${how}“${search.value.trim()}”` : "";
  showAll.hidden = rows.length <= rowLimit;
  showAll.textContent = `Show all ${rows.length} topics`;
}

function sortBy(header, order) {
  one("#topic-table [aria-sort]")?.removeAttribute("aria-sort");
  if (header) header.ariaSort = order;
  showTable();
}

search.addEventListener("input", () => {
  result = wordsOf(search.value).length ? searchTopics(search.value) : null;
  sortBy(result ? null : bySize, "descending");
});
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !found.length) return;
  event.preventDefault(); // or the same key press would reach the panel's Close button
  location.hash = `topic-${found[0]}`;
});
showAll.addEventListener("click", () => {
  const firstAdded = rowOf.get(found[rowLimit]);
  rowLimit = Infinity;
  showTable();
  one("a", firstAdded).focus();
});
for (const header of all("#topic-table th")) {
  const next = () => ({ ascending: "descending", descending: "ascending" })[header.ariaSort];
  header.addEventListener("click", () => sortBy(header, next() ?? header.dataset.order ?? "descending"));
}
tableBody.addEventListener("click", (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) one("a", event.target.closest("tr")).click();
});
one("#export").addEventListener("click", ({ target }) => {
  const lines = [target, ...tableBody.rows].map(({ dataset }) => `${dataset.csv}\r\n`);
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" }); // without the mark, Excel guesses an encoding
  Object.assign(document.createElement("a"), { download: "topics.csv", href: URL.createObjectURL(file) }).click();
});
showTable();
