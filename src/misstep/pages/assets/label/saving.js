// The file of one person's votes. It has a line for every solution, so that none is forgotten.
import { record } from "label/events.js";
import { detailOf, page } from "viewer/data.js";
import { link } from "viewer/dom.js";

const written = (time) => (time ? new Date(time).toISOString() : undefined);

/** Returns the file's name. Whether the browser has kept the file, a page cannot know. */
export function save(ledger) {
  const { name, ids, named } = ledger.person;
  const lines = page.rows.map((_, position) => {
    const added = JSON.stringify({
      annotator: name,
      annotator_ids: ids,
      named: written(named),
      label: ledger.label(position),
      time: written(ledger.standing(position)?.time),
    });
    return `${detailOf(position).record.slice(0, -1)}, ${added.slice(1)}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  const download = `votes-${name.replace(/[\\/:*?"<>|$`]/g, "_")}.jsonl`;
  Object.assign(link(href), { download }).click();
  record({ type: "save", person: ids[0], page: page.hash });
  return download;
}
