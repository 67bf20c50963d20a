// The list and the reader together: which entry is open, and the ways to open another.
import { addressOf, parameters, positionIn } from "viewer/address.js";
import { copyWithFormulas } from "viewer/copying.js";
import { page } from "viewer/data.js";
import { byId, counted, element } from "viewer/dom.js";
import { makeFilters } from "viewer/filters.js";
import { typesetWithin } from "viewer/formulas.js";
import { listen } from "viewer/keys.js";
import { drawList } from "viewer/list.js";
import { showsSource } from "viewer/text.js";

const NONE = -1;
const reader = byId("reader");

const isReaderShown = () => reader.offsetHeight > 0;

/** A small screen has room for the "list" or the "reader". */
function showPane(name) {
  byId("solutions-view").dataset.pane = name;
  byId("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

export class Viewer {
  current = NONE;
  matching = [];
  /** The step that the address names, if any. */
  step = undefined;

  /**
   * `view` has noun, filters, badges(position) and content(position).
   * It may have key(event), enter(position) and leave().
   */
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
        this.#showList();
        byId("search").focus();
      },
    };
    const isOpen = () => this.current !== NONE && isReaderShown();
    listen((event) => actions[event.key] ?? (isOpen() && view.key?.(event)));
    byId("next").onclick = actions.j;
    byId("previous").onclick = actions.k;
    byId("source").onclick = actions.s;
    byId("to-list").onclick = () => this.#showList();
    byId("list").onclick = ({ target }) => target.closest("a") && showPane("reader");
    document.addEventListener("copy", copyWithFormulas);
  }

  linkTo(position, step) {
    return addressOf(position, [...this.filters.chosen(), ...(step ? [["step", step]] : [])]);
  }

  followAddress() {
    const query = parameters();
    this.filters.choose(query);
    this.matching = this.filters.matching();
    showPane(query.has("solutions") ? "list" : "reader");
    if (!query.has("item")) return this.show(this.#firstOrCurrent(!isReaderShown()));
    const position = positionIn(query);
    if (position === undefined) {
      return this.#draw(NONE, `This page has nothing with the id "${query.get("item")}".`);
    }
    this.show(position, query.get("step"));
    if (this.step) this.scrollTo(this.step);
  }

  show(position, step) {
    this.#draw(position, "Nothing matches.");
    this.step = step;
    // While only the list is shown, nothing has been chosen that Back could return to.
    this.address = this.linkTo(isReaderShown() ? position : NONE, step);
    history.replaceState({ isOwn: true }, "", this.address);
  }

  redraw() {
    if (this.current !== NONE) this.show(this.current, this.step);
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
    this.show(this.#firstOrCurrent(true));
  }

  #firstOrCurrent(mayStay) {
    const stays = mayStay && this.matching.includes(this.current);
    return stays ? this.current : (this.matching[0] ?? NONE);
  }

  #showList() {
    const wasReading = isReaderShown();
    showPane("list");
    if (!wasReading || isReaderShown()) return;
    this.address = this.linkTo(NONE);
    history.pushState({ isOwn: true }, "", this.address);
  }

  #toggleSource() {
    byId("source").setAttribute("aria-pressed", !showsSource());
    this.redraw();
  }

  #draw(position, otherwise) {
    const { view, matching } = this;
    const isNew = position !== this.current;
    const scrolled = isNew ? 0 : reader.scrollTop;
    if (isNew) view.leave?.();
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
    if (isNew && position !== NONE) view.enter?.(position);
  }
}
