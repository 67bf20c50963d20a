// Marking first wrong steps. Votes are kept in the browser, apart for each name, until saved.
"use strict";

const storageKey = `misstep-votes-${page.hash}`;
let kept = { annotator: "", votes: [] };
let canKeep = true;
try {
  kept = JSON.parse(localStorage.getItem(storageKey)) ?? kept;
} catch {
  canKeep = false;
}
const ballots = new Map(kept.votes);
let annotator = kept.annotator;

function votes() {
  if (!ballots.has(annotator)) ballots.set(annotator, {});
  return ballots.get(annotator);
}

function keep(message = "") {
  try {
    localStorage.setItem(storageKey, JSON.stringify({ annotator, votes: [...ballots] }));
  } catch {
    canKeep = false;
  }
  const warning = canKeep ? "" : " This browser keeps nothing: save before you close it.";
  byId("status").textContent = `${Object.keys(votes()).length} of ${page.rows.length} labelled. ${message}${warning}`;
}

function vote(position, label) {
  const withdrawn = votes()[position] === label;
  if (withdrawn) delete votes()[position];
  else votes()[position] = label;
  keep();
  viewer.move(withdrawn ? 0 : 1);
}

function voteButton(position, label, text) {
  const button = element("button", "vote", text);
  button.ariaPressed = String(votes()[position] === label);
  button.onclick = () => vote(position, label);
  return button;
}

const viewer = startViewer({
  badges(position) {
    const label = votes()[position];
    return label === undefined ? [] : [element("span", "badge", label < 0 ? "no error" : `step ${label + 1}`)];
  },
  heading: (position) => [voteButton(position, -1, "No step is wrong")],
  beside(position, step, node) {
    node.classList.toggle("wrong", votes()[position] === step);
    return [voteButton(position, step, "First wrong step")];
  },
  key: (position, key) =>
    /^\d$/.test(key) && Number(key) <= detailOf(position).steps.length && (() => vote(position, key - 1)),
  filters: [
    {
      id: "state",
      label: "All",
      options: ["to do", "labelled"],
      accepts: (position, state) => position in votes() === (state === "labelled"),
    },
  ],
});

byId("annotator").value = annotator;
byId("annotator").onchange = ({ target }) => {
  const name = target.value.trim();
  // Votes cast before any name was given belong to the first one.
  if (!annotator && !ballots.has(name)) {
    ballots.set(name, votes());
    ballots.delete("");
  }
  annotator = name;
  keep();
  viewer.redraw();
};

byId("save").onclick = () => {
  if (!annotator) {
    byId("annotator").focus();
    return keep("Enter your name first.");
  }
  const lines = Object.entries(votes()).map(([position, label]) => {
    const added = JSON.stringify({ annotator, label });
    return `${detailOf(position).record.slice(0, -1)}, ${added.slice(1)}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(element("a"), { href, download: `votes-${annotator}.jsonl` }).click();
};
keep();
