// The list of entries. Only a page of it is in the document, however many there are.
import { page } from "viewer/data.js";
import { button, byId, element, link } from "viewer/dom.js";

const SHOWN = 200;

export function drawList(matching, current, { linkTo, badges }) {
  function draw(start) {
    const rows = matching.slice(start, start + SHOWN).map((position) => {
      const id = element("span", "", page.rows[position].id);
      const row = link(linkTo(position), id, ...badges(position));
      if (position === current) row.setAttribute("aria-current", "true");
      return element("li", "", row);
    });
    const turn = (label, to) =>
      element(
        "li",
        "",
        button(label, () => draw(to)),
      );
    if (start > 0) rows.unshift(turn("Earlier", start - SHOWN));
    if (start + SHOWN < matching.length) rows.push(turn("Later", start + SHOWN));
    byId("list").replaceChildren(...rows);
    (byId("list").querySelector("[aria-current]") ?? rows[0])?.scrollIntoView({ block: "nearest" });
  }
  draw(Math.floor(Math.max(matching.indexOf(current), 0) / SHOWN) * SHOWN);
}
