// The report's two views, and its filters.
import { problemContent } from "report/problem.js";
import { outcomeBadge, solutionContent } from "report/verdicts.js";
import { parameters } from "viewer/address.js";
import { detailOf, page } from "viewer/data.js";
import { byId } from "viewer/dom.js";
import { loadTypesetter } from "viewer/formulas.js";
import { Viewer } from "viewer/viewer.js";

function distinct(values) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return [...new Set(values)].filter(Boolean).sort(compare);
}

const byField = (id, label) => ({
  id,
  label,
  options: distinct(page.rows.map((row) => row[id])),
  accepts: (position, value) => page.rows[position][id] === value,
});

function chosenRuns(position) {
  const chosen = byId("run").value;
  return page.rows[position].runs.filter(([name]) => !chosen || name === chosen);
}

const disagreements = new Map(
  Object.entries(page.pairs).map(([pair, own]) => [pair, new Set(own)]),
);

const filters = [
  {
    id: "outcome",
    label: "Any outcome",
    options: distinct(page.rows.flatMap((row) => row.runs.flatMap((tags) => tags.slice(1)))),
    accepts: (position, tag) => chosenRuns(position).some((tags) => tags.includes(tag, 1)),
  },
  {
    id: "run",
    label: "In any run",
    options: page.runs,
    accepts: (position) => chosenRuns(position).length > 0,
  },
  {
    id: "pair",
    label: "Disagreements of …",
    options: [...disagreements.keys()],
    accepts: (position, pair) => disagreements.get(pair)?.has(position),
  },
  byField("subset", "Any subset"),
  byField("generator", "Any generator"),
  byField("position", "Any error step"),
  byField("length", "Any length"),
];

const viewer = new Viewer({
  noun: page.noun,
  filters,
  badges: (position) =>
    page.rows[position].runs.map(([run, outcome]) =>
      Object.assign(outcomeBadge(outcome), { title: run }),
    ),
  content(position) {
    const [row, detail] = [page.rows[position], detailOf(position)];
    const runs = chosenRuns(position);
    const run = runs.find((tags) => tags.includes(byId("outcome").value, 1)) ?? runs[0];
    const shadedBy = Math.max(row.runs.indexOf(run), 0);
    const context = { row, shadedBy, linkTo: (step) => viewer.linkTo(position, step) };
    return (detail.candidates ? problemContent : solutionContent)(detail, context);
  },
});

let typesetter;
let placeInFigures = 0;
history.scrollRestoration = "manual"; // The browser would scroll before the view has changed.

async function chooseView() {
  const isReading = () => parameters().has("item") || parameters().has("solutions");
  if (isReading()) {
    typesetter ??= loadTypesetter();
    await typesetter;
  }
  const reading = isReading();
  if (!byId("figures-view").hidden) placeInFigures = scrollY;
  byId("solutions-view").hidden = !reading;
  byId("figures-view").hidden = reading;
  byId("to-solutions").setAttribute("aria-current", reading && "page");
  byId("to-figures").setAttribute("aria-current", !reading && "page");
  if (reading) viewer.followAddress();
  else scrollTo(0, placeInFigures);
}

byId("to-solutions").onclick = ({ currentTarget }) => {
  currentTarget.href = viewer.address ?? "#solutions";
};
addEventListener("hashchange", chooseView);
chooseView();
