// What the other scripts share, tooltips and printing. Users' text moves only as nodes or textContent.
"use strict";
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panelOf = (id) => document.getElementById(`about-${id}`)?.content;
const linkedTopic = (hash) => /^#topic-(\d+)$/.exec(hash)?.[1];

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

addEventListener("beforeprint", () => {
  const closed = all("details.more:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
