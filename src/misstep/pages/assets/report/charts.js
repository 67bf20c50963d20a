// The five kinds of chart, as SVG. A bar or a point with filters is a link to its solutions.
import { bandScale, label, linearScale, segment, shape, widthOf } from "report/axes.js";
import { byId, element } from "viewer/dom.js";

const TINTS = ["--good", "--bad", "--purple", "--ink", "--teal", "--olive"];
const DASHES = ["", "8 4", "2 3", "10 3 2 3"];
const GOLDEN_ANGLE = 137.5;
const [TOP, LEFT, RIGHT, HEIGHT, ROW] = [22, 44, 14, 250, 22];

/** A run has the same colour in every chart. A pool's sets of problems come after the runs. */
const COLOURED = [
  ...new Set([
    ...JSON.parse(byId("figures-view").dataset.runs),
    ...[...document.querySelectorAll(".chart")].flatMap(({ dataset }) =>
      JSON.parse(dataset.chart).series.flatMap(({ run }) => run ?? []),
    ),
  ]),
];

function tintOf({ muted, run, tint }) {
  if (muted) return "var(--muted)";
  const number = tint ?? COLOURED.indexOf(run);
  return number < TINTS.length ? `var(${TINTS[number]})` : `hsl(${number * GOLDEN_ANGLE} 60% 50%)`;
}

const dashesOf = (series, number) => DASHES[(series.dash ?? number) % DASHES.length];
const rounded = (value) => +value.toPrecision(4);

function pointsOf(chart) {
  const points = chart.series.flatMap((series, number) =>
    series.x.map((x, n) => ({
      series,
      number,
      x,
      y: series.y[n],
      interval: series.intervals?.[n],
      count: series.counts?.[n],
      filters: series.links?.[n],
    })),
  );
  return points.filter(({ y }) => y !== null);
}

const valuesOf = (points) => points.flatMap(({ y, interval }) => [y, ...(interval ?? [])]);
const namesOf = (chart) => [...new Set(chart.series.flatMap(({ x }) => x))];

function mark({ series, x, y, interval, count, filters }, ...shapes) {
  const range = interval ? ` (${interval.map(rounded).join(" to ")})` : "";
  const place = typeof x === "number" ? rounded(x) : x;
  const told = `${series.name}, ${place}: ${rounded(y)}${range}${count ? `, of ${count}` : ""}`;
  const attributes = { class: "mark", style: `color: ${tintOf(series)}` };
  if (filters) attributes.href = `#solutions&${new URLSearchParams(filters)}`;
  return shape(filters ? "a" : "g", attributes, shape("title", {}, told), ...shapes);
}

/** The grid and labels of a chart with its values upright. Crowded names are slanted. */
function frame(chart, x, y, width) {
  const bottom = TOP + HEIGHT;
  const widest = Math.max(...x.ticks.map(widthOf));
  const isSlanted = widest + 6 > x.band;
  const room = isSlanted ? Math.min(widest, 120) : widest;
  const names = x.ticks.map((name) => {
    const node = label(name, x(name), bottom + 16, isSlanted ? "end" : "middle", room);
    if (isSlanted) node.setAttribute("transform", `rotate(-50 ${x(name)} ${bottom + 12})`);
    return node;
  });
  const height = bottom + 26 + (isSlanted ? 0.77 * room : 0) + (chart.x ? 18 : 0);
  const grid = y.ticks.flatMap((tick) => [
    segment("grid", LEFT, y(tick), width - RIGHT, y(tick)),
    label(tick.toLocaleString("en"), LEFT - 6, y(tick) + 4, "end"),
  ]);
  const titles = [label(chart.y, 0, 10, "start"), label(chart.x, width / 2, height - 6, "middle")];
  return shape("svg", { width, height }, ...grid, ...names, ...titles);
}

function bars(chart, width) {
  const points = pointsOf(chart);
  const x = bandScale(namesOf(chart), LEFT, width - RIGHT);
  const y = linearScale([0, ...valuesOf(points)], TOP + HEIGHT, TOP);
  const size = Math.min((0.8 * x.band) / chart.series.length, 80);
  const svg = frame(chart, x, y, width);
  for (const point of points) {
    const left = x(point.x) + (point.number - chart.series.length / 2) * size;
    const box = (kind, top, height) =>
      shape("rect", { class: kind, x: left, y: top, width: size, height });
    const bar = box("bar", Math.min(y(point.y), y(0)), Math.abs(y(point.y) - y(0)));
    const [middle, ends] = [left + size / 2, point.interval?.map(y)];
    const range = ends && segment("range", middle, ends[0], middle, ends[1]);
    svg.append(mark(point, box("reach", TOP, HEIGHT), bar, range));
  }
  return svg;
}

function lines(chart, width) {
  const points = pointsOf(chart);
  const isCurve = chart.kind === "curves";
  const scale = chart.kind === "lines" ? bandScale : linearScale;
  const x = scale(namesOf(chart), LEFT, width - RIGHT);
  const y = linearScale([...(isCurve ? [0] : []), ...valuesOf(points)], TOP + HEIGHT, TOP);
  const svg = frame(chart, x, y, width);
  chart.series.forEach((series, number) => {
    const own = points.filter((point) => point.series === series);
    const line = shape("polyline", {
      points: own.map((point) => `${x(point.x)},${y(point.y)}`).join(" "),
      style: `stroke: ${tintOf(series)}`,
      "stroke-dasharray": dashesOf(series, number),
    });
    // Of two points in one place, the later is the smaller.
    const radius = chart.kind === "points" ? 6 - 2.5 * (number % 2) : 4;
    const dot = (point) =>
      shape("circle", { class: isCurve ? "reach" : "", cx: x(point.x), cy: y(point.y), r: radius });
    const range = ({ x: at, interval }) =>
      interval && segment("spread", x(at), y(interval[0]), x(at), y(interval[1]));
    svg.append(line, ...own.map((point) => mark(point, range(point), dot(point))));
  });
  return svg;
}

function ranking(chart, width) {
  const points = pointsOf(chart);
  const names = [...new Set([...points].sort((a, b) => b.y - a.y).map(({ x }) => x))];
  const room = Math.min(Math.max(0, ...names.map(widthOf)), width * 0.55);
  const bottom = 4 + ROW * names.length;
  const x = linearScale(valuesOf(points), room + 18, width - RIGHT);
  const y = bandScale(names, 4, bottom);
  const svg = shape("svg", { width, height: bottom + 40 });
  for (const tick of x.ticks) {
    svg.append(
      segment("grid", x(tick), 4, x(tick), bottom),
      label(tick, x(tick), bottom + 16, "middle"),
    );
  }
  svg.append(...names.map((name) => label(name, room, y(name) + 4, "end", room)));
  svg.append(label(chart.y, (room + width) / 2, bottom + 34, "middle"));
  for (const point of points) {
    const [level, ends] = [y(point.x), point.interval?.map(x)];
    const { muted } = point.series;
    const dot = shape("circle", {
      class: muted ? "open" : "",
      cx: x(point.y),
      cy: level,
      r: muted ? 3.5 : 6,
    });
    svg.append(mark(point, ends && segment("range", ends[0], level, ends[1], level), dot));
  }
  return svg;
}

function legend(chart) {
  const entries = chart.series.map((series, number) => {
    const dashes = ["bars", "ranking"].includes(chart.kind) ? "" : dashesOf(series, number);
    const style = `stroke: ${tintOf(series)}; stroke-width: 3; stroke-dasharray: ${dashes}`;
    const key = shape("line", { x1: 0, y1: 5, x2: 34, y2: 5, style });
    return element("span", "", shape("svg", { width: 38, height: 10 }, key), series.name);
  });
  return element("div", "legend", ...entries);
}

export function drawChart(chart, width) {
  const svg = { bars, lines, curves: lines, points: lines, ranking }[chart.kind](chart, width);
  // On paper it is scaled, and not drawn anew.
  svg.setAttribute("viewBox", `0 0 ${width} ${svg.getAttribute("height")}`);
  return chart.series.length > 1 ? [svg, legend(chart)] : [svg];
}
