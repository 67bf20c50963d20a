// What has happened in this browser. Each event has a key of its own and is never changed, so no
// tab or person can overwrite another's. Every labelling page reads them all.
//
//   { type: "name", person, name }
//   { type: "vote", person, page, item, label, undoes }   a label of null takes a vote back
//   { type: "save", person, page }
//
// Each also has an `id`, and a `time` in milliseconds.

const PREFIX = "misstep-event-2-";
export const storage = { works: true };

const known = new Map();

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

/** From the oldest to the newest. */
export function allEvents() {
  try {
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(PREFIX) && !known.has(key)) known.set(key, read(key));
    }
  } catch {
    storage.works = false;
  }
  return [...known.values()].filter(Boolean).sort((a, b) => a.time - b.time);
}

/** `after` is a time that it must follow, even if this clock is behind. */
export function record(what, after = 0) {
  const time = Math.max(Date.now(), (allEvents().at(-1)?.time ?? 0) + 1, after + 1);
  const event = { ...what, id: newId(), time };
  known.set(PREFIX + event.id, event);
  try {
    localStorage.setItem(PREFIX + event.id, JSON.stringify(event));
  } catch {
    storage.works = false;
  }
}
