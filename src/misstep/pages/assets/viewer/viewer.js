// The list and the reader together: which entry is open, and the ways to open another.
import { addressOf, parameters, positionIn } from "viewer/address.js";
import { page } from "viewer/data.js";
import { byId, counted, element } from "viewer/dom.js";
import { makeFilters } from "viewer/filters.js";
import { typesetWithin } from "viewer/formulas.js";
import { listen } from "viewer/keys.js";
import { drawList } from "viewer/list.js";
import { showsSource } from "viewer/text.js";

const NONE = -1;
const reader = byId("reader");

/** A small screen has room for the "list" or the "reader". */
function showPane(name) {
  byId("solutions-view").dataset.pane = name;
  byId("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

export class Viewer {
  current = NONE;
  matching = [];

  /** `view` has noun, filters, badges(position), content(position), and perhaps key(event). */
  constructor(view) {
    this.view = view;
    this.filters = makeFilters(view.filters, () => this.#filter());
    const actions = {
      j: () => this.move(1),
      ArrowRight: () => this.move(1),
      k: () => this.move(-1),
      ArrowLeft: () => this.move(-1),
      s: () => this.#toggleSource(),
      "/": () => {
        showPane("list");
        byId("search").focus();
      },
    };
    const isOnScreen = () => this.current !== NONE && reader.offsetHeight > 0;
    listen((event) => actions[event.key] ?? (isOnScreen() && view.key?.(event)));
    byId("next").onclick = actions.j;
    byId("previous").onclick = actions.k;
    byId("source").onclick = actions.s;
    byId("to-list").onclick = () => showPane("list");
    byId("list").onclick = ({ target }) => target.closest("a") && showPane("reader");
  }

  linkTo(position, step) {
    return addressOf(position, [...this.filters.chosen(), ...(step ? [["step", step]] : [])]);
  }

  followAddress() {
    const query = parameters();
    this.filters.choose(query);
    this.matching = this.filters.matching();
    showPane(query.has("solutions") ? "list" : "reader");
    if (!query.has("item")) return this.show(this.matching[0] ?? NONE);
    const position = positionIn(query);
    if (position === undefined) {
      return this.#draw(NONE, `This page has nothing with the id "${query.get("item")}".`);
    }
    this.show(position);
    if (query.has("step")) this.scrollTo(query.get("step"));
  }

  show(position) {
    this.#draw(position, "Nothing matches.");
    history.replaceState({ isOwn: true }, "", this.linkTo(position));
  }

  redraw() {
    if (this.current !== NONE) this.show(this.current);
  }

  move(by) {
    const ahead = (position) => (position - this.current) * by > 0;
    const next = by > 0 ? this.matching.find(ahead) : this.matching.findLast(ahead);
    if (next !== undefined) this.show(next);
  }

  scrollTo(step) {
    const node = [...reader.querySelectorAll("[data-step]")].find((n) => n.dataset.step === step);
    node?.classList.add("sought");
    const covered = reader.querySelector(".strip")?.offsetHeight ?? 0;
    reader.style.scrollPaddingTop = `${covered + 12}px`;
    node?.scrollIntoView();
  }

  #filter() {
    this.matching = this.filters.matching();
    this.show(this.matching.includes(this.current) ? this.current : (this.matching[0] ?? NONE));
  }

  #toggleSource() {
    byId("source").setAttribute("aria-pressed", !showsSource());
    this.redraw();
  }

  #draw(position, otherwise) {
    const { view, matching } = this;
    const scrolled = position === this.current ? reader.scrollTop : 0;
    if (position !== this.current) view.leave?.();
    this.current = position;
    const size = matching.length.toLocaleString("en");
    const place = matching.indexOf(position) + 1;
    byId("count").textContent = `${size} of ${counted(page.rows.length, view.noun)}`;
    byId("place").textContent = place ? `${place.toLocaleString("en")} of ${size}` : "";
    drawList(matching, position, { linkTo: (n) => this.linkTo(n), badges: view.badges });
    const title = element("h2", "", page.rows[position]?.id ?? otherwise);
    const content = position === NONE ? [] : view.content(position);
    reader.replaceChildren(title, ...content.filter(Boolean));
    typesetWithin(reader);
    reader.scrollTop = scrolled;
  }
}
