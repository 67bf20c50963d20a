// The report's charts, and what its viewer says about each verdict.
"use strict";

const GOOD = ["found", "clean", "right", "chosen, right"];
const NEUTRAL = ["unjudged", "no error found"];
const badge = (text, tone) => element("span", `badge ${tone}`, text);
const outcomeBadge = (outcome) =>
  badge(outcome, GOOD.includes(outcome) ? "good" : NEUTRAL.includes(outcome) ? "" : "bad");
const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
const darkMode = matchMedia("(prefers-color-scheme: dark)");

// Plotly reads a few HTML tags in labels.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function trace(kind, series, index, colour) {
  const palette = [colour("--good"), colour("--bad"), "#b07aa1", colour("--ink"), "#1a9e8f", "#c9b21c"];
  const tint = series.muted ? colour("--muted") : palette[index % palette.length];
  const x = kind === "curves" ? series.x : series.x.map(plain);
  const symbol = ["circle", "diamond", "square", "triangle-up", "x"][index % 5];
  const errors = series.intervals && {
    array: series.intervals.map((ends, n) => ends && ends[1] - series.y[n]),
    arrayminus: series.intervals.map((ends, n) => ends && series.y[n] - ends[0]),
    color: kind === "bars" ? colour("--ink") : tint,
    thickness: 1.2,
  };
  const common = { name: plain(series.name), text: series.counts?.map((n) => `of ${n}`), textposition: "none" };
  if (kind === "bars") return { ...common, type: "bar", x, y: series.y, error_y: errors, marker: { color: tint } };
  if (kind === "ranking") {
    const marker = { color: tint, size: series.muted ? 7 : 11, symbol: series.muted ? "circle-open" : symbol };
    return { ...common, mode: "markers", x: series.y, y: x, error_x: errors, marker };
  }
  const line = { color: tint, dash: ["solid", "dash", "dot"][index % 3] };
  return { ...common, mode: kind === "lines" ? "lines+markers" : "lines", x, y: series.y, line, marker: { symbol, size: 8 } };
}

function draw(node, chart) {
  const styles = getComputedStyle(document.documentElement);
  const colour = (name) => styles.getPropertyValue(name).trim();
  const axis = (title, more) => ({
    title: { text: title, standoff: 8 }, gridcolor: colour("--line"), zeroline: false,
    automargin: true, fixedrange: true, hoverformat: ".4~g", ...more,
  });
  const ranking = chart.kind === "ranking";
  const ranked = chart.series.flatMap(({ x, y }) => x.map((name, n) => [y[n], plain(name)])).sort((a, b) => a[0] - b[0]);
  const layout = {
    height: ranking ? Math.max(300, 21 * new Set(ranked.map(([, name]) => name)).size + 90) : 340,
    margin: { t: 16, r: 12, b: 36, l: 44 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: colour("--ink"), family: "system-ui, sans-serif", size: 12 },
    showlegend: chart.series.length > 1,
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    xaxis: ranking ? axis(chart.y) : axis(chart.x, { type: chart.kind === "curves" ? "linear" : "category", showgrid: false }),
    yaxis: ranking
      ? axis("", { type: "category", categoryarray: [...new Set(ranked.map(([, name]) => name))], dtick: 1 })
      : axis(chart.y, { rangemode: chart.kind === "lines" ? "normal" : "tozero" }),
  };
  const traces = chart.series.map((series, index) => trace(chart.kind, series, index, colour));
  Plotly.react(node, traces, layout, { displayModeBar: false, responsive: true });
}

// A chart is drawn when it comes near the window, so the page opens at once.
const chartNodes = [...document.querySelectorAll(".chart")];
const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearby.unobserve(target);
      draw(target, page.charts[chartNodes.indexOf(target)]);
    }
  },
  { root: byId("figures-view"), rootMargin: "300px" },
);
const watchCharts = () => chartNodes.forEach((node) => nearby.observe(node));
darkMode.addEventListener("change", watchCharts);
watchCharts();

function chooseView() {
  const reading = /^#(item=|solutions)/.test(location.hash);
  byId("solutions-view").hidden = !reading;
  byId("figures-view").hidden = reading;
  byId("to-solutions").ariaCurrent = reading ? "page" : null;
  byId("to-figures").ariaCurrent = reading ? null : "page";
}
addEventListener("hashchange", chooseView);
chooseView();

function heading(position) {
  const { errors, generator, verdicts } = detailOf(position);
  const { subset, outcomes } = page.rows[position];
  const label = errors && (errors.length ? `labelled wrong: step ${errors.map((n) => n + 1).join(", ")}` : "labelled clean");
  const lines = verdicts.map(({ run, first, reason, critiques }) => {
    const says = first === null ? reason : first < 0 ? "flags no step" : `first flags step ${first + 1}`;
    const replies = critiques.length > 0 && element("details", "", element("summary", "", "Replies"), ...critiques.map(typeset));
    return element("div", "", outcomeBadge(outcomes[run]), ` ${run}: ${says}`, replies);
  });
  return [element("p", "note", [subset, generator, label].filter(Boolean).join(" · ")), ...lines];
}

function beside(position, step, node) {
  const { errors, verdicts } = detailOf(position);
  const parts = [];
  if (errors?.includes(step)) {
    node.classList.add("wrong");
    parts.push(badge("labelled wrong", "solid"));
  }
  const score = verdicts[0].scores[step];
  if (score !== null) {
    const strength = 4 + 26 * Math.min(Math.abs(score - 0.5), 0.5);
    node.style.background = `color-mix(in srgb, var(${score > 0.5 ? "--good" : "--bad"}) ${strength}%, transparent)`;
  }
  for (const { run, first, scores, flagged, remarks } of verdicts) {
    const mark = step === first ? "first flagged" : flagged.includes(step) && "flagged";
    const value = scores[step] === null ? "no score" : `score ${scores[step]}`;
    parts.push(element("span", "", verdicts.length > 1 && `${run}: `, `${value} `, mark && badge(mark, "bad")));
    parts.push(...remarks.filter(([at]) => at === step).map(([, pieces]) => typeset(pieces)));
  }
  return parts;
}

function hasOutcome(position, outcome) {
  const { outcomes, disputed } = page.rows[position];
  if (outcome === "runs disagree") return disputed;
  const run = byId("run").value;
  return run ? outcomes[run] === outcome : Object.values(outcomes).includes(outcome);
}

startViewer({
  badges: (position) => Object.values(page.rows[position].outcomes).map(outcomeBadge),
  heading,
  beside,
  filters: [
    {
      id: "outcome",
      label: "Any outcome",
      options: distinct(page.rows.flatMap((row) => [...Object.values(row.outcomes), row.disputed && "runs disagree"])),
      accepts: hasOutcome,
    },
    {
      id: "subset",
      label: "Any subset",
      options: distinct(page.rows.map((row) => row.subset)),
      accepts: (position, subset) => page.rows[position].subset === subset,
    },
    { id: "run", label: "In any run", options: page.runs, accepts: (position, run) => run in page.rows[position].outcomes },
  ],
});
