// The address names the open entry and the filters, so that a link shows the same to another.
import { page } from "viewer/data.js";

const firstWithId = new Map(page.rows.map((row, position) => [row.id, position]).reverse());

export const parameters = () => new URLSearchParams(location.hash.slice(1));

/** An id may occur twice, and then `at` tells which is meant. */
export function addressOf(position, more) {
  const id = page.rows[position]?.id;
  if (id === undefined) return `#solutions&${new URLSearchParams(more)}`;
  const at = firstWithId.get(id) === position ? [] : [["at", position]];
  return `#${new URLSearchParams([["item", id], ...at, ...more])}`;
}

/** Undefined if no entry has the id. */
export function positionIn(query) {
  const [id, at] = [query.get("item"), Number(query.get("at") ?? -1)];
  return page.rows[at]?.id === id ? at : firstWithId.get(id);
}
