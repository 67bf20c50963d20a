// A text, set from its tree or shown as its source.
import { byId, element } from "viewer/dom.js";
import { formula } from "viewer/formulas.js";

const isBlock = (node) =>
  Array.isArray(node) &&
  (["display", "drawing"].includes(node[0]) || (node[0] === "mark" && node.some(isBlock)));

function built(nodes) {
  return nodes.map((node, n) => {
    if (!Array.isArray(node)) {
      const text = isBlock(nodes[n - 1]) ? node.trimStart() : node;
      return isBlock(nodes[n + 1]) ? text.trimEnd() : text;
    }
    const [tag, ...children] = node;
    if (tag === "math" || tag === "display") return formula(children[0], tag === "display");
    if (tag === "drawing") return element("pre", "", children[0]);
    if (tag === "table") return element("div", "wide", element(tag, "", ...built(children)));
    if (/^h\d$/.test(tag)) return element("h4", "", ...built(children));
    if (tag !== "li") return element(tag, isBlock(node) ? "display" : "", ...built(children));
    // The marker is shown as it was typed, since a "-" may be a minus sign.
    const item = element("li", "", element("div", "", ...built(children.slice(1))));
    item.dataset.marker = children[0];
    return item;
  });
}

export const showsSource = () => byId("source").getAttribute("aria-pressed") === "true";

export function text({ source, nodes }, tag = "div") {
  if (showsSource()) return element(tag, "text source", source);
  return element(tag, "text", ...built(nodes ?? [source]));
}
