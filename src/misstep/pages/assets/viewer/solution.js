// The parts of a solution that both pages show.
import { element } from "viewer/dom.js";
import { text } from "viewer/text.js";

export function problemBox({ problem, answer }) {
  const reference = answer && element("p", "note", "Reference answer: ", text(answer, "span"));
  return element("div", "problem", text(problem), reference);
}

/** `beside(step, node)` gives what stands beside a step. A link's `step` is `prefix` + number. */
export function stepNodes({ steps, answerStarts }, beside, prefix = "") {
  const nodes = steps.map((content, step) => {
    const node = element("div", "step", element("span", "", step + 1), text(content));
    node.dataset.step = `${prefix}${step + 1}`;
    node.append(element("div", "beside", ...beside(step, node)));
    return node;
  });
  if (answerStarts === null) return nodes;
  const part = (name, own) =>
    own.length > 0 && element("div", name.toLowerCase(), element("h3", "", name), ...own);
  return [
    part("Reasoning", nodes.slice(0, answerStarts)),
    part("Answer", nodes.slice(answerStarts)),
  ].filter(Boolean);
}
