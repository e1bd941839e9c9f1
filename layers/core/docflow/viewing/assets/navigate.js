// The keys, the contents and the page number.

const contents = document.getElementById("contents");
const entries = all("#contents a");
const jump = document.getElementById("jump");
const pages = all(".page");
const idOf = (link) => link.hash.slice(1);
const stops = [pages, all(".section")].find((nodes) => nodes.length > 1)?.map((node) => node.id) ?? entries.map(idOf);
const isDocked = () => getComputedStyle(contents.lastElementChild).position === "fixed";

/** Return the index of the last of some ids, in document order, that the reader has reached. */
function lastReached(ids) {
  const here = selectionInSight()?.target ?? firstInSight();
  let [low, high] = [0, ids.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const node = document.getElementById(ids[middle]) ?? foldedGroups(ids[middle])[0];
    if (here.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING) high = middle;
    else low = middle + 1;
  }
  return low - 1;
}

function step(by) {
  const id = stops[lastReached(stops) + by];
  if (id) go(id);
}

/** Return the element or chunk after a node or before it, unfolding groups on the way. */
function neighbour(node, isBackward) {
  const accept = (each) => (each.matches(".element, .opens, [data-holds]") ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP);
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ELEMENT, accept);
  walker.currentNode = node;
  const found = isBackward ? walker.previousNode() : walker.nextNode();
  if (!found?.dataset.holds) return found;
  reveal(found);
  return neighbour(node, isBackward);
}

/** Select the next element or chunk. In the bar and the header, and at either end, the browser moves the focus. */
function tab(event) {
  if (event.target.closest("#bar, header")) return;
  const [selected, first] = [selectionInSight()?.target, firstInSight()];
  const next = !selected && first.matches(".element") ? first : neighbour(selected ?? first, event.shiftKey);
  if (!next) return;
  event.preventDefault();
  go(next.id, "nearest");
}

function markCurrentEntry() {
  if (!contents?.open) return;
  const current = entries[Math.max(0, lastReached(entries.map(idOf)))];
  contents.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.setAttribute("aria-current", "location");
  const [list, box] = [contents.lastElementChild, current.getBoundingClientRect()];
  const { top, bottom } = list.getBoundingClientRect();
  list.scrollBy(0, alignments.nearest(box.top, box.bottom, top + MARGIN, Math.min(bottom, sight().bottom)));
  return current;
}

function closeContents() {
  if (contents && !isDocked()) contents.open = false;
}

const keys = {
  n: () => step(1),
  p: () => step(-1),
  g() {
    if (jump) return jump.page.select();
    if (contents) contents.open = true;
    markCurrentEntry()?.focus({ preventScroll: true });
  },
  "+": zoom.in,
  "=": zoom.in,
  "-": zoom.out,
  0: zoom.fit,
  Escape() {
    closeContents();
    jump?.reset();
    document.activeElement.blur();
    getSelection().removeAllRanges();
    go("");
  },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Tab") return tab(event);
  if (!Object.hasOwn(keys, event.key) || (event.target.matches("input") && event.key !== "Escape")) return;
  event.preventDefault();
  keys[event.key]();
});

// Where the browser moves the focus from the header into the text, the selection follows it.
document.addEventListener("keyup", ({ key, target }) => {
  if (key === "Tab" && target.matches(":is(.element, .opens):not(.selected)")) go(target.id, "nearest");
});

document.addEventListener("click", ({ target }) => target.closest("summary") || closeContents());
contents?.addEventListener("toggle", markCurrentEntry);
for (const type of ["scrollend", "hashchange"]) addEventListener(type, markCurrentEntry);

jump?.addEventListener("submit", (event) => {
  event.preventDefault();
  go(pages.find((page) => page.dataset.page >= jump.page.valueAsNumber).id);
  jump.reset();
});

const beingRead = new IntersectionObserver(
  (changes) => {
    const page = changes.find((change) => change.isIntersecting)?.target;
    if (page) jump.page.placeholder = page.dataset.page;
  },
  { rootMargin: "-25% 0px -75%" },
);
if (jump) pages.forEach((page) => beingRead.observe(page));

if (contents) contents.open = isDocked();
follow();
