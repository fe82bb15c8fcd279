// The Chart.js charts. They draw on a canvas, so names in legends and tooltips can only be text.
"use strict";
const { scores, timeline } = JSON.parse(one("#chart-data").textContent);
const colour = (name, element = document.body) => getComputedStyle(element).getPropertyValue(`--${name}`).trim();
const asPercent = (share) => `${Number((100 * share).toFixed(1))}%`;
const asCount = (count) => count.toLocaleString("en");
const sharesOf = (counts) => counts.map((count, at) => (timeline.totals[at] ? count / timeline.totals[at] : null));
const shortened = (name) => ([...name].length > 40 ? `${[...name].slice(0, 39).join("")}…` : name);
const isPartial = (at) => at in timeline.partial;
const topicCharts = [];

// Chart.js would take the colour of the first bar, which may be a part-filled one's.
const generateLabels = (chart) =>
  Chart.defaults.plugins.legend.labels.generateLabels(chart).map((item) => {
    const fill = chart.data.datasets[item.datasetIndex].backgroundColor;
    return { ...item, fillStyle: Array.isArray(fill) ? fill[fill.length >> 1] : fill };
  });

function draw(canvas, labels, datasets, scales) {
  Chart.getChart(canvas)?.destroy();
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const label = ({ dataset, raw }) => ` ${dataset.label}: ${raw === null ? "none" : dataset.format(raw)}`;
  const footer = ([{ dataIndex }]) => (labels === timeline?.labels && timeline.partial[dataIndex]) || "";
  return new Chart(canvas, {
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: { x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } }, ...scales },
      plugins: {
        legend: { display: datasets.length > 1, position: "bottom", align: "start", labels: { boxWidth: 10, boxHeight: 10, generateLabels } },
        tooltip: { callbacks: { label, footer } },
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

// A part-filled period has fewer documents, and a line down to it would look like a fall.
const apartWherePartial = (stroke) => ({
  segment: { borderColor: ({ p0DataIndex: from }) => (isPartial(from) || isPartial(from + 1) ? "transparent" : stroke) },
  pointRadius: timeline.labels.map((_, at) => (isPartial(at) ? 3 : timeline.labels.length > 30 ? 0 : 2)),
  pointBackgroundColor: timeline.labels.map((_, at) => (isPartial(at) ? colour("card") : stroke)),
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
  const taken = timeline.lines.map(({ family }) => family);
  const spare = [0, 1, 2, 3, 4, 5, 6, 7].filter((family) => !taken.includes(family));
  const lines = timeline.lines.map(({ id, name, family }, at) => {
    const stroke = colour(`c${taken.indexOf(family) === at ? family : spare.pop()}`);
    if (byShare) return line(shortened(name), sharesOf(timeline.counts[id]), format, stroke);
    return { ...line(shortened(name), timeline.counts[id], format, stroke), ...apartWherePartial(stroke) };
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
  const fills = counts.map((_, at) => (isPartial(at) ? colour("line") : colour("colour", canvas)));
  topicCharts.push(draw(canvas, timeline.labels, [bars(counts, fills), share], scales));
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
