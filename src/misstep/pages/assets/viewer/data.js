// What the page holds: a row for each entry, and its details in chunks that are parsed on demand.
import { byId } from "viewer/dom.js";

export const page = JSON.parse(byId("index").textContent);

const chunks = [...document.querySelectorAll(".chunk")].map((node) => ({ node }));
const searchable = [];

export function detailOf(position) {
  const chunk = chunks[Math.floor(position / page.chunk)];
  chunk.details ??= JSON.parse(chunk.node.textContent);
  return chunk.details[position % page.chunk];
}

function textsIn(value) {
  if (!value || typeof value !== "object") return [];
  if ("source" in value) return [value.source];
  return [value.reason ?? "", ...Object.values(value).flatMap(textsIn)];
}

/** Whether the entry's id and texts, findings included, have these words in any order. */
export function mentions(position, words) {
  searchable[position] ??= [page.rows[position].id, ...textsIn(detailOf(position))]
    .join("\n")
    .toLowerCase();
  return words.every((word) => searchable[position].includes(word));
}
