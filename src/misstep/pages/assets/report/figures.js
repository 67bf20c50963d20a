// Draws each chart at the width that it has, and again when that changes.
import { drawChart } from "report/charts.js";

const widths = new Map();
const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (contentRect.width && contentRect.width !== widths.get(target)) {
      requestAnimationFrame(() => draw(target));
    }
  }
});

function draw(node) {
  const { width } = node.getBoundingClientRect();
  widths.set(node, width);
  if (width) node.replaceChildren(...drawChart(JSON.parse(node.dataset.chart), width));
}

for (const node of document.querySelectorAll(".chart")) {
  draw(node);
  resized.observe(node);
}
