// The map, which follows the outline, and the confusion matrix. Each is one tab stop with the arrow keys inside.
"use strict";
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

function moveTabStop(among, stop) {
  for (const each of among) each.tabIndex = each === stop ? 0 : -1;
}

function onArrows(grid, among, next) {
  grid?.addEventListener("keydown", (event) => {
    if (!STEPS[event.key] || event.altKey) return;
    event.preventDefault();
    const stop = next(event.target, event.key) ?? event.target;
    moveTabStop(among, stop);
    stop.focus();
  });
}

const tiles = all(".tile");
const families = all(".family");
const themes = all("#outline > details");
const visibleTiles = () => tiles.filter((tile) => tile.checkVisibility());

function zoom() {
  const chosen = themes.findIndex((theme) => theme.open);
  families.forEach((family, at) => {
    family.hidden = chosen >= 0 && at !== chosen;
    family.classList.toggle("zoomed", at === chosen);
  });
  one("#zoom-out").hidden = chosen < 0;
  moveTabStop(tiles, visibleTiles()[0]);
}

themes.forEach((theme, at) => {
  theme.addEventListener("toggle", zoom);
  one(".cover", families[at])?.addEventListener("click", () => {
    theme.open = true;
    zoom();
    theme.parentElement.scrollTop = theme.offsetTop;
    visibleTiles()[0].focus({ preventScroll: true });
  });
});
one("#zoom-out").addEventListener("click", () => themes.forEach((theme) => (theme.open = false)));
onArrows(one(".treemap"), tiles, (tile, key) => {
  const shown = visibleTiles();
  return shown.at((shown.indexOf(tile) + STEPS[key]) % shown.length);
});
zoom();

const cells = all("#confusion td[style]"); // those that have documents
moveTabStop(cells, cells[0]);
onArrows(one("#confusion"), cells, (cell, key) => {
  const line = ["ArrowUp", "ArrowDown"].includes(key) ? cells.filter((it) => it.cellIndex === cell.cellIndex) : cells;
  return line[line.indexOf(cell) + STEPS[key]];
});
