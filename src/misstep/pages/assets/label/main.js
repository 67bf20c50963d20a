// Marking first wrong steps.
import { record, storage } from "label/events.js";
import { everybodysLedger, idFor, question } from "label/identity.js";
import { Ledger } from "label/ledger.js";
import { save } from "label/saving.js";
import { parameters } from "viewer/address.js";
import { detailOf, page } from "viewer/data.js";
import { badge, button, byId, counted, element } from "viewer/dom.js";
import { loadTypesetter } from "viewer/formulas.js";
import { problemBox, stepNodes } from "viewer/solution.js";
import { Viewer } from "viewer/viewer.js";

const NO_ERROR = -1;
const DOUBLE_TAP_MS = 400;
const TITLE = document.title;

const nameField = byId("annotator");
/** The id of the person who is labelling, if anybody is. */
let person;
let ledger = new Ledger();
// After a reload, the address is only where somebody left off.
let staysAtLink = parameters().has("item") && !history.state?.isOwn;
let lastClick = Number.NEGATIVE_INFINITY;
/** The number that has been voted for so far, while another digit could follow. */
let begun;

const idOf = (position) => page.rows[position].id;
const said = (label) => (label === NO_ERROR ? "no error" : `step ${label + 1}`);

function refresh(message = "") {
  ledger = new Ledger(person);
  const unsaved = ledger.countUnsaved();
  const progress = `${ledger.countDone()} of ${page.rows.length} labelled`;
  const warning = unsaved > 0 && element("b", "", ` · ${counted(unsaved, "unsaved change")}`);
  byId("status").replaceChildren(element("span", "", ledger.person && progress, warning));
  document.title = unsaved ? `* ${TITLE}` : TITLE;
  byId("undo").disabled = !ledger.toUndo();
  byId("save").disabled = byId("finish").disabled = !nameField.value.trim();
  byId("notice").classList.toggle("asking", !person);
  const hint = begun && `Step ${begun.number}. Type another digit, Enter to go on, or Escape.`;
  const usual = person ? hint || message || `Labelling as ${ledger.person.name}.` : question();
  const next = person && acting(button("Start as someone else"), () => leave());
  byId("notice").replaceChildren(element("span", "", !person && message, usual));
  if (next) byId("notice").append(next);
  if (!storage.works) {
    byId("notice").append(
      element("b", "", "This browser keeps nothing: save before you close it."),
    );
  }
  viewer.redraw();
}

/** Takes the typed name. Returns whether it is known who acts. If not, the page asks. */
function isIdentified() {
  person ??= idFor(nameField.value);
  ledger = new Ledger(person);
  (person ? byId("reader") : nameField).focus();
  return Boolean(person);
}

/** The next solution to do after this position, or else the first, or else the open one. */
function nextToDo(position) {
  const left = viewer.matching.filter((each) => !ledger.isDone(each));
  return left.find((each) => each > position) ?? left[0] ?? viewer.current;
}

function showMarkedStep(position) {
  if (ledger.label(position) > 0) viewer.scrollTo(String(ledger.label(position) + 1));
}

function start() {
  if (!nameField.value.trim()) return;
  person = idFor(nameField.value);
  refresh();
  viewer.matching = viewer.filters.matching();
  if (!staysAtLink) viewer.show(nextToDo(ledger.lastVoted()));
  if (!viewer.step) showMarkedStep(viewer.current);
  staysAtLink = false;
}

/** From here on, the page shows nobody's votes. They stay in the browser, under their name. */
function forgetPerson(message) {
  person = begun = undefined;
  ledger = new Ledger();
  viewer.matching = viewer.filters.matching();
  refresh(message);
}

function leave(message) {
  nameField.value = "";
  forgetPerson(message);
  nameField.focus();
}

const whereToLook = (file) => `Look for ${file} among your downloads.`;
const download = () => refresh(whereToLook(save(ledger)));

function finish() {
  const file = save(ledger);
  const alone = `misstep label votes "${file}" --agree 1 -o settled.jsonl`;
  leave(`${whereToLook(file)} Send it back, or count it alone: ${alone}\n`);
}

/** Returns whether that changed anything. */
function cast(position, label, undoes) {
  if (ledger.label(position) === label && !undoes) return false;
  const item = page.rows[position].key;
  const vote = { type: "vote", person, page: page.hash, item, label, undoes };
  record(vote, ledger.standing(position)?.time);
  ledger = new Ledger(person);
  return true;
}

function vote(label) {
  const position = viewer.current;
  cast(position, label);
  begun = undefined;
  const isLast = ledger.countDone() === page.rows.length;
  viewer.show(nextToDo(position));
  refresh(`${idOf(position)}: ${said(label)}.${isLast ? " All are labelled: click Finish." : ""}`);
}

function takeBack() {
  const last = ledger.toUndo();
  if (last) cast(last.position, last.label, last.id);
  return last;
}

function undo() {
  const last = isIdentified() && takeBack();
  if (!last) return;
  begun = undefined;
  viewer.show(last.position);
  refresh(`Undone. ${idOf(last.position)}: ${last.label === null ? "no vote" : said(last.label)}.`);
}

/** Somebody who types their name at another's open page must not undo what that one has saved. */
function undoByKey() {
  if (ledger.toUndo()?.isSaved) refresh("That vote is in your file. To undo it, click Undo.");
  else undo();
}

function withdraw() {
  cast(viewer.current, null);
  begun = undefined;
  refresh(`${idOf(viewer.current)}: no vote.`);
}

function cancelNumber() {
  if (begun?.wasCast && ledger.toUndo()?.position === viewer.current) takeBack();
  begun = undefined;
}

/** A digit counts at once. Where another could follow, the page stays, and that one replaces it. */
function type(digit) {
  if (!isIdentified()) return;
  const number = 10 * (begun?.number ?? 0) + digit;
  const count = detailOf(viewer.current).steps.length;
  cancelNumber();
  if (number > count) return refresh(`There is no step ${number}.`);
  if (number === 0 || 10 * number > count) return vote(number - 1);
  begun = { number, wasCast: cast(viewer.current, number - 1) };
  refresh();
  viewer.scrollTo(String(number));
}

function actionFor({ key, repeat }) {
  let action;
  if (/^\d$/.test(key)) action = () => type(Number(key));
  if (key === "u") action = undoByKey;
  if (key === "Enter" && begun) action = () => isIdentified() && vote(begun.number - 1);
  if (key === "Escape" && begun) {
    action = () => {
      cancelNumber();
      refresh("Cancelled.");
    };
  }
  return repeat && (action || key === "Enter") ? () => {} : action;
}

/** It acts for the name as typed, and once for a double click. */
function acting(node, act) {
  // Leaving the name's field would redraw the page under the pointer, and lose the click.
  node.onmousedown = (event) => event.preventDefault();
  node.onclick = ({ detail, timeStamp }) => {
    // Not every browser counts taps.
    const isTapped = matchMedia("(pointer: coarse)").matches;
    const isSecond = detail > 1 || (isTapped && timeStamp - lastClick < DOUBLE_TAP_MS);
    lastClick = timeStamp;
    if (isSecond) return;
    begun = undefined;
    if (isIdentified()) act();
  };
  return node;
}

function voteButton(position, label, text) {
  const node = acting(button(text, null, "vote"), () => vote(label));
  node.setAttribute("aria-pressed", ledger.label(position) === label);
  return node;
}

function content(position) {
  const { voted } = page.rows[position];
  const beside = (step, node) => {
    node.classList.toggle("wrong", ledger.label(position) === step);
    return [voteButton(position, step, "First wrong step")];
  };
  const hasVote = ledger.label(position) !== null;
  return [
    voted.length > 0 && element("p", "note", `Voted in an earlier round: ${voted.join(", ")}`),
    problemBox(detailOf(position)),
    ...stepNodes(detailOf(position), beside),
    element(
      "div",
      "choices",
      hasVote && acting(button("Withdraw my vote"), withdraw),
      voteButton(position, NO_ERROR, "No step is wrong"),
    ),
  ];
}

const viewer = new Viewer({
  noun: "solution",
  content,
  key: actionFor,
  leave() {
    if (begun) queueMicrotask(refresh);
    begun = undefined;
  },
  enter: showMarkedStep,
  badges(position) {
    const label = ledger.label(position);
    return ledger.isDone(position) ? [badge(label === null ? "voted earlier" : said(label))] : [];
  },
  filters: [
    {
      id: "state",
      label: "All",
      options: ["to do", "labelled"],
      accepts: (position, state) => ledger.isDone(position) === (state === "labelled"),
    },
  ],
});

nameField.oninput = () => forgetPerson();
nameField.onkeydown = (event) => {
  const wouldLeave = ["Enter", "Escape"].includes(event.key);
  if (wouldLeave && !nameField.value.trim()) event.stopPropagation();
};
nameField.onblur = ({ relatedTarget }) => {
  if (person || !document.hasFocus()) return;
  const clicked = relatedTarget?.closest("#list a"); // Starting draws the list anew.
  start();
  if (person && clicked) location.hash = clicked.hash;
};
acting(byId("undo"), undo);
acting(byId("save"), download);
acting(byId("finish"), finish);
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
  event.preventDefault(); // The browser would save the page, which holds no votes.
  begun = undefined;
  if (!event.repeat && isIdentified()) download();
});
addEventListener("storage", () => refresh());
addEventListener("beforeunload", (event) => {
  const isUnsaved = (each) => each.countUnsaved() > 0;
  if (!storage.works && everybodysLedger().some(isUnsaved)) event.preventDefault();
});
addEventListener("hashchange", () => viewer.followAddress());

await loadTypesetter();
byId("solutions-view").hidden = false;
viewer.followAddress();
refresh();
if (!person && document.activeElement !== nameField) start(); // A name may have been entered meanwhile.
if (!person) nameField.focus();
