// A problem's search, round by round: which steps were kept, and which were dropped.
import { badge, counted, element } from "viewer/dom.js";
import { text } from "viewer/text.js";

const TONES = { kept: "good", finished: "solid", dropped: "bad", "cut off": "" };

function stepCard({ step, parent, score, fate, copies, remark }, place) {
  const facts = [
    `path ${place}`,
    parent !== null && `after path ${parent}`,
    score !== null && `score ${+score.toPrecision(4)}`,
    copies > 1 && `drawn ${copies} times`,
  ];
  const card = element(
    "div",
    "path",
    element("div", "note", badge(fate, TONES[fate]), ` ${facts.filter(Boolean).join(" · ")}`),
    step ? text(step) : element("p", "note", "It ends here."),
    remark && element("div", "warning", text(remark)),
  );
  card.dataset.fate = fate;
  return card;
}

export function searchContent(paths) {
  const rounds = new Map();
  paths.forEach((path, place) => {
    rounds.set(path.round, [...(rounds.get(path.round) ?? []), stepCard(path, place)]);
  });
  const dropped = paths.filter(({ fate }) => fate === "dropped").length;
  const totals = `${counted(rounds.size, "round")}, ${dropped} of ${counted(paths.length, "step")}`;
  const node = element(
    "details",
    "search",
    element("summary", "", `The search: ${totals} dropped`),
    ...[...rounds].flatMap(([round, cards]) => [
      element("h3", "", `Round ${round}`),
      element("div", "round", ...cards),
    ]),
  );
  node.open = true;
  return node;
}
