// A drawn formula has no text, and a list's marker is a style. A copy gets both from the source.
import { byId, element } from "viewer/dom.js";

function asTyped(formula) {
  const { source } = formula.dataset;
  return formula.matches(".display") ? `\n\\[${source}\\]\n` : `\\(${source}\\)`;
}

function textOf(range) {
  const start = range.commonAncestorContainer;
  const around = (start.parentElement ?? start).closest(".formula");
  if (around) return asTyped(around);
  const copy = element("div", "copy text", range.cloneContents());
  for (const formula of copy.querySelectorAll(".formula")) formula.replaceWith(asTyped(formula));
  for (const item of copy.querySelectorAll("li[data-marker]")) {
    (item.querySelector("p") ?? item.firstChild)?.prepend(`${item.dataset.marker} `);
  }
  document.body.append(copy);
  // biome-ignore lint/performance/useDomNodeTextContent: it has the line breaks between blocks.
  const text = copy.innerText;
  copy.remove();
  return text;
}

export function copyWithFormulas(event) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.containsNode(byId("reader"), true)) return;
  const ranges = Array.from({ length: selection.rangeCount }, (_, n) => selection.getRangeAt(n));
  event.clipboardData.setData("text/plain", ranges.map(textOf).join(""));
  event.preventDefault();
}
