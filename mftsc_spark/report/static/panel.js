// The topic panel follows the address, so a topic can be linked to and Back returns to the one before.
"use strict";
const detail = one("#detail");
const openTopic = () => linkedTopic(location.hash);

function followAddress() {
  const id = openTopic();
  if (!id) return detail.close();
  const panel = (panelOf(id) ?? one("#no-topic").content).cloneNode(true);
  one(".wanted", panel)?.append(id);
  one("#detail-body").replaceChildren(panel);
  one("#place").textContent = found.includes(id) ? `${found.indexOf(id) + 1} of ${found.length}` : "";
  one("#copy").hidden = !panelOf(id) || location.protocol === "about:"; // a notebook's frame has no address
  one("#copy").textContent = "Copy link";
  const stepping = detail.contains(document.activeElement);
  if (!detail.open) detail.showModal();
  if (!stepping) one("#close").focus();
  detail.scrollTop = 0;
  detail.dispatchEvent(new Event("topic"));
}

function stepTopic(step) {
  const at = found.indexOf(openTopic());
  if (found.length) location.hash = `topic-${found.at(at < 0 ? 0 : (at + step) % found.length)}`;
}

async function copyLink({ target }) {
  try {
    await navigator.clipboard.writeText(location.href);
    target.textContent = "Copied";
  } catch {
    prompt("The link to this topic:", location.href); // a page served without HTTPS has no clipboard
  }
}

addEventListener("hashchange", followAddress);
addEventListener("DOMContentLoaded", followAddress);
one("#previous").addEventListener("click", () => stepTopic(-1));
one("#next").addEventListener("click", () => stepTopic(1));
one("#close").addEventListener("click", () => detail.close());
one("#copy").addEventListener("click", copyLink);
let pressed; // a drag that only ends on the backdrop is a selection
detail.addEventListener("pointerdown", ({ target }) => (pressed = target));
detail.addEventListener("click", ({ target }) => target === detail && pressed === detail && detail.close());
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
    const step = !event.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) stepTopic(step);
  } else if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
