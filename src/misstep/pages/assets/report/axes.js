// The plain geometry of a chart: shapes, scales and the room that labels take.

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const TICKS = 5;

/** Maps a round range around `values` to the pixels `from` … `to`. It has that range's `ticks`. */
export function linearScale(values, from, to) {
  const known = values.filter(Number.isFinite);
  const [least, most] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const rough = (most - least || 1) / TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => size >= rough);
  const first = Math.floor(least / step);
  const count = Math.max(Math.ceil(most / step) - first, 1);
  const scale = (value) => from + ((value / step - first) / count) * (to - from);
  scale.ticks = Array.from({ length: count + 1 }, (_, n) => +((first + n) * step).toPrecision(12));
  return scale;
}

/** Maps each name to the middle of its band, whose size is `band`. */
export function bandScale(names, from, to) {
  const band = (to - from) / names.length;
  const scale = (name) => from + (names.indexOf(name) + 0.5) * band;
  return Object.assign(scale, { ticks: names, band });
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";

export const widthOf = (label) => ruler.measureText(label).width;

/** Shortened in the middle, since names tend to differ at their ends. */
export function fitted(label, room) {
  const letters = [...String(label)];
  if (widthOf(label) <= room) return String(label);
  const half = Math.max(Math.floor(((letters.length * room) / widthOf(label) - 2) / 2), 1);
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

export function label(content, x, y, anchor, room = Number.POSITIVE_INFINITY) {
  const shown = fitted(content, room);
  const whole = shown !== String(content) && shape("title", {}, content);
  return shape("text", { x, y, "text-anchor": anchor }, shown, whole);
}

export const segment = (kind, x1, y1, x2, y2) => shape("line", { class: kind, x1, y1, x2, y2 });
