// Who is labelling. It is always the person whose name stands in the field, and never assumed.
import { newId, record } from "label/events.js";
import { Ledger, normal, people } from "label/ledger.js";

/** The id of the person with this name, who may be new. Undefined for a blank name. */
export function idFor(typed) {
  const name = typed.trim().split(/\s+/).join(" ");
  if (!name) return undefined;
  if (!people().has(normal(name))) record({ type: "name", person: newId(), name });
  return people().get(normal(name)).ids[0];
}

export const everybodysLedger = () => [...people().values()].map(({ ids }) => new Ledger(ids[0]));

/** It names those who were here, so that they can spell their names the same way again. */
export function question() {
  const names = everybodysLedger()
    .filter((ledger) => ledger.countDone())
    .map((ledger) => ledger.person.name + (ledger.countUnsaved() ? " (unsaved)" : ""))
    .join(", ");
  return `Who is labelling? Type your name and press Enter.${names && ` Voted so far: ${names}.`}`;
}
