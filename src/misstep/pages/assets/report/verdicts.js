// A solution with what each run said of it.
// A `context` has the list's row, the number of the run that it is shaded by, and linkTo(step).
import { badge, element, link } from "viewer/dom.js";
import { problemBox, stepNodes } from "viewer/solution.js";
import { text } from "viewer/text.js";

const GOOD = ["found", "clean", "right"];
const NEUTRAL = [
  "unjudged",
  "no error found",
  "nothing checked",
  "none right",
  "no reference",
  "clean twin",
  "label past the end",
];
const STEPS_FOR_A_STRIP = 10;

export function outcomeBadge(outcome) {
  if (NEUTRAL.includes(outcome)) return badge(outcome);
  return badge(outcome, GOOD.includes(outcome) ? "good" : "bad");
}

/** "flagged", "passed", or "" where the run has no opinion. */
function decision({ flagged, scores }, step) {
  if (flagged.includes(step)) return "flagged";
  return scores[step] === null ? "" : "passed";
}

export function saying({ first, reason, isUnchecked, coverage, grade, caveats }, linkTo) {
  if (first === null) return `unjudged, since ${reason}`;
  const clean = isUnchecked ? "nothing could be checked" : `flags no step (${coverage})`;
  const flag = first >= 0 && link(linkTo(first + 1), `first flags step ${first + 1}`);
  return element(
    "span",
    "",
    flag || clean,
    text(grade, "span"),
    ...caveats.map((each) => `; ${each}`),
  );
}

export function replies({ critiques }) {
  const texts = critiques.map((critique) => text(critique));
  return texts.length > 0 && element("details", "", element("summary", "", "Replies"), ...texts);
}

/** For an agent's step: "helpful", "neutral" or "harmful", with a score that says more. */
function rating(score, redundancy, isFlagged) {
  const word = isFlagged ? "harmful" : redundancy > 0.5 ? "neutral" : "helpful";
  return score === 0 || score === 1 ? word : `${word}, score ${score}`;
}

function figures({ scores, redundancy, flagged }, step, isAgents) {
  const score = scores[step] === null ? "no score" : `score ${scores[step]}`;
  if (typeof redundancy?.[step] !== "number") return score;
  if (isAgents) return rating(scores[step], redundancy[step], flagged.includes(step));
  return `${score}, redundancy ${redundancy[step]}`;
}

function opinion(verdict, step, isNamed, isAgents) {
  const { run, first, flagged, remarks } = verdict;
  const mark = step === first ? "first flagged" : flagged.includes(step) && "flagged";
  return [
    element(
      "span",
      "",
      isNamed && `${run}: `,
      `${figures(verdict, step, isAgents)} `,
      mark && badge(mark, "bad"),
    ),
    ...remarks.filter(([at]) => at === step).map(([, remark]) => text(remark)),
  ];
}

export function judgedSteps(solution, shadedBy, prefix) {
  const { errors, verdicts, trajectory } = solution;
  function beside(step, node) {
    const isLabelled = Boolean(errors?.includes(step));
    node.classList.toggle("wrong", isLabelled);
    node.dataset.decision = decision(verdicts[shadedBy], step);
    const opinions = verdicts.flatMap((verdict) =>
      opinion(verdict, step, verdicts.length > 1, trajectory),
    );
    return [isLabelled && badge("labelled wrong", "solid"), ...opinions];
  }
  return stepNodes(solution, beside, prefix);
}

function strip({ verdicts, errors, answerStarts }, { shadedBy, linkTo }) {
  const verdict = verdicts[shadedBy];
  const known = verdict.scores.filter((score) => score !== null);
  const [low, high] = [Math.min(0, ...known), Math.max(1, ...known)];
  const cells = verdict.scores.map((score, step) => {
    const cell = link(linkTo(step + 1));
    cell.title = `Step ${step + 1}: ${score === null ? "no score" : `score ${score}`}`;
    cell.dataset.decision = decision(verdict, step);
    cell.classList.toggle("wrong", Boolean(errors?.includes(step)));
    cell.style.setProperty("--score", `${(100 * ((score ?? low) - low)) / (high - low)}%`);
    return cell;
  });
  if (answerStarts !== null) {
    cells.splice(answerStarts, 0, element("span", "note", "answer"));
    cells.unshift(element("span", "note", "reasoning"));
  }
  const node = element("div", "strip", ...cells);
  node.style.setProperty("--steps", verdict.scores.length);
  return node;
}

function facts({ errors, verdicts }, { row, shadedBy }) {
  const numbers = errors?.map((step) => step + 1).join(", ");
  const isPastTheEnd = row.runs.some(([, outcome]) => outcome === "label past the end");
  const clean = isPastTheEnd ? "the labelled error lies outside its steps" : "labelled clean";
  const parts = [
    row.subset,
    row.generator,
    errors && (numbers ? `labelled wrong: step ${numbers}` : clean),
    verdicts.length > 1 && `shaded by ${verdicts[shadedBy].run}`,
  ];
  return element("p", "note", parts.filter(Boolean).join(" · "));
}

export function solutionContent(detail, context) {
  const lines = detail.verdicts.map((verdict, n) => {
    const outcome = outcomeBadge(context.row.runs[n][1]);
    const says = saying(verdict, context.linkTo);
    return element("div", "verdict", outcome, ` ${verdict.run}: `, says, replies(verdict));
  });
  return [
    facts(detail, context),
    ...lines,
    problemBox(detail),
    detail.why &&
      element("div", "why", element("b", "", "The benchmark's reason"), text(detail.why)),
    detail.steps.length >= STEPS_FOR_A_STRIP && strip(detail, context),
    ...judgedSteps(detail, context.shadedBy),
  ];
}
