// The Chart.js charts. They draw on a canvas, so names in legends and tooltips can only be text.
"use strict";
const { scores, timeline } = JSON.parse(one("#chart-data").textContent);
const colour = (name, element = document.body) => getComputedStyle(element).getPropertyValue(`--${name}`).trim();
const asPercent = (share) => `${Number((100 * share).toFixed(1))}%`;
const asCount = (count) => count.toLocaleString("en");
const sharesOf = (counts) => counts.map((count, at) => (timeline.totals[at] ? count / timeline.totals[at] : null));
const shortened = (name) => ([...name].length > 40 ? `${[...name].slice(0, 39).join("")}…` : name);
const topicCharts = [];

function draw(canvas, labels, datasets, scales) {
  Chart.getChart(canvas)?.destroy();
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const label = ({ dataset, raw }) => ` ${dataset.label}: ${raw === null ? "none" : dataset.format(raw)}`;
  return new Chart(canvas, {
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: { x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } }, ...scales },
      plugins: {
        legend: { display: datasets.length > 1, position: "bottom", align: "start", labels: { boxWidth: 10, boxHeight: 10 } },
        tooltip: { callbacks: { label } },
      },
    },
  });
}

const axis = (format, more) => ({
  beginAtZero: true,
  border: { display: false },
  grid: { color: colour("line"), tickLength: 6 },
  ticks: { callback: format, maxTicksLimit: 5, precision: format === asCount ? 0 : undefined },
  ...more,
});
const bars = (data, fill) => ({ type: "bar", label: "Documents", data, format: asCount, backgroundColor: fill, borderRadius: 2, order: 1 });
const line = (label, data, format, stroke) => ({
  type: "line", label, data, format, borderColor: stroke, backgroundColor: stroke, borderWidth: 2,
  pointRadius: data.length > 30 ? 0 : 2, cubicInterpolationMode: "monotone", spanGaps: true,
});

function drawScores() {
  if (!one("#score-chart")) return;
  const labels = scores.map((_, at) => `${at / scores.length}–${(at + 1) / scores.length}`);
  const fills = scores.map((_, at) => colour(at < scores.length / 2 ? "faint" : "accent"));
  draw(one("#score-chart"), labels, [bars(scores, fills)], { y: axis(asCount) });
}

function drawTimeline() {
  if (!timeline) return;
  const byShare = one("#measure :checked").value === "share";
  const format = byShare ? asPercent : asCount;
  // A line has its topic's colour on the map, unless a related topic took that first.
  const families = timeline.lines.map(({ family }) => family);
  const spare = [0, 1, 2, 3, 4, 5, 6, 7].filter((family) => !families.includes(family));
  const lines = timeline.lines.map(({ id, name, family }, at) => {
    const stroke = colour(`c${families.indexOf(family) === at ? family : spare.pop()}`);
    return line(shortened(name), byShare ? sharesOf(timeline.counts[id]) : timeline.counts[id], format, stroke);
  });
  draw(one("#timeline-chart"), timeline.labels, lines, { y: axis(format) });
}

function drawTopic() {
  topicCharts.pop()?.destroy();
  const canvas = one("#detail[open] canvas");
  if (!canvas) return;
  const counts = timeline.counts[openTopic()];
  const share = { ...line("Share of all documents", sharesOf(counts), asPercent, colour("ink")), yAxisID: "share" };
  const scales = { y: axis(asCount), share: axis(asPercent, { position: "right", grid: { display: false } }) };
  topicCharts.push(draw(canvas, timeline.labels, [bars(counts, colour("colour", canvas)), share], scales));
}

function drawAll() {
  drawScores();
  drawTimeline();
  drawTopic();
}

one("#measure")?.addEventListener("change", drawTimeline);
detail.addEventListener("topic", drawTopic);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
