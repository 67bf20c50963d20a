// A problem of Best of N: its candidates side by side, and why the winner won.
import { searchContent } from "report/search.js";
import { judgedSteps, outcomeBadge, replies, saying } from "report/verdicts.js";
import { badge, element, link } from "viewer/dom.js";
import { problemBox } from "viewer/solution.js";
import { text } from "viewer/text.js";

// A candidate is named by its index, as in `select` and `compare`.
const nameOf = (index) => `candidate ${index}`;
const anchorOf = (index) => `${index}.`;
const answerOf = ({ answer }) => (answer ? text(answer, "span") : "no answer");
const gradeOf = ({ isRight }) =>
  isRight !== null && (isRight ? badge("right", "good") : badge("wrong", "bad"));

function scoreOf({ scores, chosen }, index) {
  const mark = index === chosen && badge("chosen", "solid");
  return element("span", "", `${scores[index] ?? "unjudged"} `, mark);
}

function overview({ candidates, choices }, { linkTo }) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const scoreTitles = choices.map(({ run }) => (choices.length > 1 ? run : "score"));
  const rows = candidates.map((candidate, index) =>
    row("td", [
      link(linkTo(anchorOf(index)), nameOf(index)),
      answerOf(candidate),
      gradeOf(candidate),
      ...choices.map((choice) => scoreOf(choice, index)),
    ]),
  );
  const header = row("th", ["", "answer", "grade", ...scoreTitles]);
  return element("div", "wide", element("table", "overview", header, ...rows));
}

function card(candidate, index, choice, { shadedBy, linkTo }) {
  const verdict = candidate.verdicts[shadedBy];
  const says = saying(verdict, (step) => linkTo(anchorOf(index) + step));
  const node = element(
    "div",
    "candidate",
    element("h3", "", `${nameOf(index)}: `, answerOf(candidate), " ", gradeOf(candidate)),
    element("div", "verdict", "score ", scoreOf(choice, index), " · ", says, replies(verdict)),
    ...judgedSteps(candidate, shadedBy, anchorOf(index)),
  );
  node.dataset.step = anchorOf(index);
  return node;
}

/** The winner first, and beside it the best right candidate if that lost. */
function inOrder(candidates, { chosen, scores }) {
  const indices = [...candidates.keys()];
  const scoreAt = (index) => Number(scores[index] ?? -Number.MAX_VALUE);
  const right = indices
    .filter((n) => candidates[n].isRight)
    .sort((a, b) => scoreAt(b) - scoreAt(a));
  return [...new Set([chosen, ...(right.includes(chosen) ? [] : right.slice(0, 1)), ...indices])];
}

export function problemContent(detail, context) {
  const { candidates, choices } = detail;
  const shown = choices[context.shadedBy];
  const lines = choices.map(({ run, chosen, why }, n) => {
    const winner = link(context.linkTo(anchorOf(chosen)), nameOf(chosen));
    const outcome = outcomeBadge(context.row.runs[n][1]);
    return element("div", "verdict", outcome, ` ${run} chose `, winner, `. ${why}`);
  });
  const cards = inOrder(candidates, shown).map((n) => card(candidates[n], n, shown, context));
  const facts = [context.row.subset, choices.length > 1 && `shaded by ${shown.run}`];
  return [
    element("p", "note", facts.filter(Boolean).join(" · ")),
    ...lines,
    problemBox(detail),
    overview(detail, context),
    element("div", "candidates", ...cards),
    ...(detail.search ? [searchContent(detail.search)] : []),
  ];
}
