// The search box and the menus that narrow the list.
import { mentions, page } from "viewer/data.js";
import { byId, element } from "viewer/dom.js";

/** What stands in double quotes counts as one word. */
const wordsIn = (text) =>
  [...text.matchAll(/"([^"]+)"?|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);

/** Each of `filters` has an id, a label, its options, and `accepts(position, option)`. */
export function makeFilters(filters, onChange) {
  const menus = filters.map(({ id, label, options }) => {
    const choices = [new Option(label, ""), ...options.map((option) => new Option(option, option))];
    return Object.assign(element("select", "", ...choices), { id, onchange: onChange });
  });
  for (const menu of menus) menu.setAttribute("aria-label", menu.options[0].text);
  byId("filters").append(...menus);
  byId("search").oninput = onChange;

  return {
    /** What is chosen, as the parameters of an address. */
    chosen() {
      const values = [...menus.map((menu) => [menu.id, menu.value]), ["q", byId("search").value]];
      return values.filter(([, value]) => value);
    },

    choose(parameters) {
      byId("search").value = parameters.get("q") ?? "";
      menus.forEach((menu, n) => {
        const value = parameters.get(menu.id) ?? "";
        menu.value = value;
        if (menu.value !== value) menu.add(new Option(value, value, false, true));
        menu.hidden = filters[n].options.length < 2 && !value;
      });
    },

    matching() {
      const words = wordsIn(byId("search").value.toLowerCase());
      const isAccepted = (position) =>
        filters.every(({ accepts }, n) => !menus[n].value || accepts(position, menus[n].value));
      return [...page.rows.keys()].filter(
        (position) => isAccepted(position) && (!words.length || mentions(position, words)),
      );
    },
  };
}
