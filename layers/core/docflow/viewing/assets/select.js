// One thing is selected at a time: an element, image, chunk, section or page. The address names it.

const about = document.getElementById("about");
let selection = null;

function clear() {
  selection = null;
  all(".selected, .lit").forEach((node) => node.classList.remove("selected", "lit"));
  about.value = "";
}

const selectionInSight = () => (selection?.text.some(isInSight) ? selection : null);

/** Highlight the target, and return it with its text and its boxes in reading order. */
function select(target) {
  clear();
  const isChunk = target.matches(".opens");
  const text = [target, ...(isChunk ? all(`[data-chunks~="${target.dataset.number}"]`) : [])];
  text.forEach((node) => node.classList.add("selected"));
  about.value = target.dataset.about;

  const boxOf = new Map(all("rect", target.closest(".page-view")).map((box) => [box.dataset.for, box]));
  if (boxOf.size) all("[data-holds]", target).forEach(reveal);
  const elements = new Set(text.flatMap((node) => node.closest(".element") ?? all(".element", node)));
  const boxes = [...elements].flatMap((element) => boxOf.get(element.id) ?? []);
  boxes.forEach((box) => box.classList.add("lit"));
  return { target, text, boxes };
}

/** Select what has this id, and bring its text and its boxes into sight. */
function show(id, alignment) {
  const target = find(id);
  if (!target?.dataset.about) {
    clear();
    if (id) about.value = `${id} is not on this page. Ids change with each revision.`;
    return;
  }
  selection = select(target);
  const { text, boxes } = selection;
  target.focus({ preventScroll: true });
  alignment ??= target.matches(".page, .section, .Title") ? "start" : "center";
  scrollUntilStill(target, () => {
    if (alignment !== "none") scrollWindowTo(text, alignment);
    if (!boxes.length || target.matches(".page")) return;
    scrollOriginalTo(boxes, alignment === "center" ? "center" : "nearest");
    if (alignment === "none") return;
    // Near its page's start or end, the picture is partly out of sight. The text comes first.
    scrollWindowTo([alignment === "nearest" ? boxes[0] : originalOf(target)], "nearest");
    scrollWindowTo(text, "nearest");
  });
}

function go(id, alignment) {
  history.replaceState(null, "", id ? `#${id}` : location.href.split("#")[0]);
  show(id, alignment);
}

document.addEventListener("click", (event) => {
  const node = event.target.closest("a, rect, .element");
  if (node?.matches(".opens")) {
    event.preventDefault();
    go(node.id, "nearest");
  } else if (node?.matches("rect")) {
    go(node.dataset.for, "nearest");
  } else if (node?.matches("a")) {
    if (node.hash === location.hash) show(node.hash.slice(1));
  } else if (node && getSelection().isCollapsed) {
    // A long table stays at the row that was clicked.
    go(node.id, node.offsetHeight > innerHeight / 2 ? "none" : "nearest");
  }
});

const follow = () => show(location.hash.slice(1).replace(/%3A/gi, ":"));
addEventListener("hashchange", follow);
