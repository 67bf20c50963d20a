// The keyboard.
import { byId } from "viewer/dom.js";

const SCROLLING = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"];

/** `actionFor(event)` gives what a key does, if anything. */
export function listen(actionFor) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (byId("solutions-view").hidden || event.isComposing) return;
    if (target.matches("input")) {
      if (["Escape", "Enter"].includes(key)) target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select") && key.length > 1) return;
    const scrolls = SCROLLING.includes(key) || (key === " " && !target.matches("button, summary"));
    if (scrolls && !byId("reader").contains(target)) byId("reader").focus();
    const action = actionFor(event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}
