// The view of the figures. Each chart is drawn at its width, and again when that changes.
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

for (const menu of document.querySelectorAll(".pairs select")) {
  menu.onchange = () => {
    menu
      .closest(".pairs")
      .querySelectorAll(".pair")
      .forEach((pair, number) => {
        pair.hidden = number !== menu.selectedIndex;
      });
  };
}

addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("#figures-view details")) folded.open = true;
});
