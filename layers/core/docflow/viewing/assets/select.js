// One thing is selected at a time: an element, image, chunk, section or page. The address names it.

const about = document.getElementById("about");
const contents = document.getElementById("contents");
const jump = document.getElementById("jump");
const pages = all(".page");
const stops = pages.length ? pages : all(".section");

function clear() {
  all(".selected, .lit").forEach((node) => node.classList.remove("selected", "lit"));
  about.value = "";
}

/** Highlight the target's text, and return the boxes that it lit. */
function select(target) {
  clear();
  const isChunk = target.matches(".opens");
  const fragments = isChunk ? all(`[data-chunks~="${target.dataset.number}"]`) : [];
  [target, ...fragments].forEach((node) => node.classList.add("selected"));
  about.value = target.dataset.about;

  const boxes = all("rect", target.closest(".page-view"));
  const holders = isChunk ? fragments.map((fragment) => fragment.closest(".element")) : [target];
  const lit = boxes.filter((box) => {
    const element = document.getElementById(box.dataset.for) ?? find(box.dataset.for);
    return holders.some((holder) => holder.contains(element));
  });
  lit.forEach((box) => box.classList.add("lit"));
  return lit;
}

function scrollTo(node, block) {
  node.scrollIntoView({ block });
  // Its neighbours take their true height only once they are drawn, which moves it.
  requestAnimationFrame(() => requestAnimationFrame(() => node.scrollIntoView({ block })));
}

function show(id, block) {
  const target = find(id);
  if (!target?.dataset.about) {
    clear();
    if (id) about.value = `${id} is not on this page. Ids change with each revision.`;
    return;
  }
  select(target);
  target.focus({ preventScroll: true });
  scrollTo(target, block ?? (target.matches(".page, .section") ? "start" : "center"));
}

function go(id, block) {
  history.replaceState(null, "", `#${id}`);
  show(id, block);
}

function step(by) {
  const line = document.getElementById("bar").offsetHeight + 40;
  const marked = stops.findIndex((stop) => stop.matches(".selected") && isInSight(stop));
  const here = marked >= 0 ? marked : stops.findIndex((stop) => stop.getBoundingClientRect().bottom > line);
  if (stops[here + by]) go(stops[here + by].id);
}

function isInSight(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

document.addEventListener("click", (event) => {
  if (contents && !event.target.closest("summary")) contents.open = false;
  const node = event.target.closest("a, rect, .element");
  if (node?.matches(".opens")) {
    event.preventDefault();
    go(node.id, "nearest");
  } else if (node?.matches("rect")) {
    go(node.dataset.for, "nearest");
  } else if (node?.matches("a")) {
    if (node.hash === location.hash) show(node.hash.slice(1));
  } else if (node && getSelection().isCollapsed) {
    history.replaceState(null, "", `#${node.id}`);
    select(node)[0]?.scrollIntoView({ block: "nearest" });
  }
});

document.addEventListener("keyup", ({ key, target }) => {
  if (key === "Tab" && target.matches(".element, .opens")) select(target);
});

const keys = {
  n: () => step(1),
  p: () => step(-1),
  g() {
    if (jump) return jump.page.select();
    contents.open = true;
    contents.querySelector("a").focus();
  },
  Escape() {
    contents.open = false;
    go("");
  },
};

document.addEventListener("keydown", (event) => {
  if (!contents || !Object.hasOwn(keys, event.key)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});

jump?.addEventListener("submit", (event) => {
  event.preventDefault();
  go(pages.find((page) => page.dataset.page >= jump.page.valueAsNumber).id);
  jump.reset();
});

const beingRead = new IntersectionObserver(
  (entries) => {
    const page = entries.find((entry) => entry.isIntersecting)?.target;
    if (page) jump.page.placeholder = page.dataset.page;
  },
  { rootMargin: "-25% 0px -75%" },
);
if (jump) pages.forEach((page) => beingRead.observe(page));

const follow = () => show(location.hash.slice(1).replace(/%3A/gi, ":"));
addEventListener("hashchange", follow);
follow();
