// All that follows from the events: who is who, and what one person has voted and saved.
import { allEvents } from "label/events.js";
import { page } from "viewer/data.js";

/** By way of upper case, so that ß is ss, as it is where the votes are counted. */
export const normal = (name) =>
  name.normalize("NFC").trim().split(/\s+/).join(" ").toUpperCase().toLowerCase();

/** By their names in normal form. Stored events may have given several ids one name. */
export function people(events = allEvents()) {
  // An id of the form "name:NAME" bears that name, until an event gives it another.
  const implied = events
    .filter(({ person }) => person.startsWith("name:"))
    .map(({ person }) => ({ person, name: person.slice("name:".length), time: 0 }));
  const namings = [...implied, ...events.filter(({ type }) => type === "name")];
  const latest = new Map(namings.map((naming) => [naming.person, naming]));
  const found = new Map();
  for (const { person, name, time } of [...latest.values()].sort((a, b) => a.time - b.time)) {
    const ids = [...(found.get(normal(name))?.ids ?? []), person];
    found.set(normal(name), { name, named: time, ids });
  }
  return found;
}

export class Ledger {
  /** For the person with this id, or for nobody. */
  constructor(id) {
    const events = allEvents();
    this.person = [...people(events).values()].find(({ ids }) => ids.includes(id));
    this.own = events.filter(({ person }) => this.person?.ids.includes(person));
    this.votes = new Map(page.rows.map(({ key }) => [key, []]));
    for (const event of this.own) this.votes.get(event.item)?.push(event);
  }

  #isThisPerson(name, ids = []) {
    if (!this.person) return false;
    const isOwn = (id) => this.person.ids.some((own) => normal(own) === normal(id));
    return normal(name) === normal(this.person.name) || [...ids, `name:${name}`].some(isOwn);
  }

  /** Their vote of an earlier round, which came with the page. */
  #handedOn(position) {
    const vote = page.rows[position].earlier.findLast((each) =>
      this.#isThisPerson(each.annotator, each.annotator_ids),
    );
    return vote && { label: vote.label, time: Date.parse(vote.time) || 0, isHandedOn: true };
  }

  #latest(position, events) {
    const [here, handedOn] = [events.at(-1), this.#handedOn(position)];
    return handedOn && !(here?.time > handedOn.time) ? handedOn : here;
  }

  /** Their last word on a solution, if any. */
  standing(position) {
    return this.#latest(position, this.votes.get(page.rows[position].key));
  }

  label(position) {
    return this.standing(position)?.label ?? null;
  }

  /** An earlier round may tell only that they voted, and not how. */
  isDone(position) {
    if (this.standing(position)) return this.label(position) !== null;
    return page.rows[position].voted.some((name) => this.#isThisPerson(name));
  }

  countDone() {
    return page.rows.filter((_, position) => this.isDone(position)).length;
  }

  get #saved() {
    return this.own.findLast((e) => e.type === "save" && e.page === page.hash)?.time ?? -1;
  }

  countUnsaved() {
    const saved = this.#saved;
    return page.rows.filter((_, position) => {
      const vote = this.standing(position);
      return vote && !vote.isHandedOn && vote.time > saved;
    }).length;
  }

  /** The position of the solution on which they voted last in this browser, or -1. */
  lastVoted() {
    const vote = this.own.findLast(({ item, label }) => this.votes.has(item) && label !== null);
    return page.rows.findIndex(({ key }) => key === vote?.item);
  }

  /** Their newest vote on this page that is not undone, and the label that it replaced. */
  toUndo() {
    const undone = new Set(this.own.map((event) => event.undoes));
    const stands = (event) => this.votes.has(event.item) && !event.undoes && !undone.has(event.id);
    const vote = this.own.findLast((event) => event.page === page.hash && stands(event));
    if (!vote) return undefined;
    const position = page.rows.findIndex(({ key }) => key === vote.item);
    const before = this.votes.get(vote.item).filter((event) => event !== vote && stands(event));
    const label = this.#latest(position, before)?.label ?? null;
    return { id: vote.id, position, label, isSaved: vote.time < this.#saved };
  }
}
