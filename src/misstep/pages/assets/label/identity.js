// Who is labelling. The page never assumes it, nor what a changed name means.
import { allEvents, newId, record } from "label/events.js";
import { idsHandedOn, Ledger, normal, people } from "label/ledger.js";
import { button, byId } from "viewer/dom.js";

const field = byId("annotator");
const typed = () => field.value.trim().split(/\s+/).join(" ");

function hasVoted({ ids }) {
  const isOwnVote = ({ type, person }) => type === "vote" && ids.includes(person);
  return allEvents().some(isOwnVote) || new Ledger(ids[0]).countDone() > 0;
}

/** So that votes from another browser follow a later correction too. */
function adoptIdsOf(name) {
  const known = new Set(allEvents().map(({ person }) => person));
  for (const person of idsHandedOn(name)) {
    if (!known.has(person)) record({ type: "name", person, name });
  }
}

export class Identity {
  id = undefined;

  /** `onChoice(isAnother)` is called when a button has settled the question. */
  constructor(onChoice) {
    this.onChoice = onChoice;
  }

  get #person() {
    return [...people().values()].find(({ ids }) => ids.includes(this.id));
  }

  get isSettled() {
    return this.#person?.name === typed();
  }

  /** Takes the typed name, unless it needs a question. Returns whether the person is known. */
  settle() {
    const [name, person] = [typed(), this.#person];
    if (!name || this.isSettled) return this.isSettled;
    if (person && normal(person.name) === normal(name)) this.#rename(name);
    else if (!person || !hasVoted(person)) this.#become(name);
    return this.isSettled;
  }

  /** Another tab may have corrected the name. */
  followRenaming() {
    if (this.#person && field.value === this.shown) this.#show(this.#person.name);
  }

  /** What to ask, with a button for each answer. */
  question() {
    const [name, person] = [typed(), this.#person];
    const choice = (text, act, isAnother) =>
      button(text, () => {
        act();
        this.onChoice(isAnother);
      });
    if (!person || !name) {
      const voters = [...people().values()].filter(({ ids }) => new Ledger(ids[0]).countDone());
      const choices = voters.map((each) => choice(each.name, () => this.#become(each.name), true));
      return [
        `Who is labelling? Type your name above${voters.length ? ", or go on as" : "."}`,
        ...choices,
      ];
    }
    const other = people().get(normal(name));
    const correction = other && hasVoted(other) ? "Same person: join our votes" : "Correct my name";
    return [
      `${name}, or ${person.name}?`,
      choice(correction, () => this.#rename(name), false),
      choice("I am someone else", () => this.#become(name), true),
    ];
  }

  #show(name) {
    this.shown = field.value = name;
  }

  #become(name) {
    const known = people().get(normal(name));
    this.id = known?.ids[0] ?? newId();
    this.#show(known?.name ?? name);
    if (!known) record({ type: "name", person: this.id, name });
    adoptIdsOf(this.shown);
  }

  #rename(name) {
    for (const person of this.#person.ids) record({ type: "name", person, name });
    adoptIdsOf(name);
    this.#show(name);
  }
}
