// Scroll text and boxes into sight: into the part of the window that no bar or picture covers.

const bar = document.getElementById("bar");
const footer = document.querySelector("footer");
const MARGIN = 12;
const STILL_FRAMES = 6;

function bounds(nodes) {
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const edge = (side, pick) => boxes.map((box) => box[side]).reduce((a, b) => pick(a, b));
  return { top: edge("top", Math.min), bottom: edge("bottom", Math.max), left: edge("left", Math.min), right: edge("right", Math.max) };
}

const originalOf = (node) => node?.closest(".pictured")?.querySelector(".original");

/** Return the top and bottom of the part of the window where a node can be seen. */
function sight(node) {
  const original = originalOf(node?.closest(".text"));
  const isStacked = original && getComputedStyle(original.parentNode).display !== "grid";
  const covered = bar.offsetHeight + (isStacked && original.querySelector(".lit") ? original.offsetHeight : 0);
  return { top: covered + MARGIN, bottom: document.documentElement.clientHeight - footer.offsetHeight - MARGIN };
}

function isInSight(node) {
  const [box, { top, bottom }] = [node.getBoundingClientRect(), sight()];
  return box.bottom > top && box.top < bottom;
}

// How far to scroll so that start–end lies within min–max. Of something too long, the start is shown.
const alignments = {
  start: (start, end, min) => start - min,
  center: (start, end, min, max) => Math.min(start - min, (start + end - min - max) / 2),
  nearest: (start, end, min, max) => Math.min(start - min, Math.max(0, end - max)),
};

function scrollWindowTo(nodes, alignment) {
  const [box, { top, bottom }] = [bounds(nodes), sight(nodes[0])];
  scrollBy(0, alignments[alignment](box.top, box.bottom, top, bottom));
}

function scrollOriginalTo(boxes, alignment) {
  const original = originalOf(boxes[0]);
  const { left, top } = original.getBoundingClientRect();
  const [right, bottom] = [left + original.clientWidth - MARGIN, top + original.clientHeight - MARGIN];
  // If they don't all fit, the first is shown.
  for (const [nodes, align] of [[boxes, alignments[alignment]], [[boxes[0]], alignments.nearest]]) {
    const box = bounds(nodes);
    original.scrollBy(align(box.left, box.right, left + MARGIN, right), align(box.top, box.bottom, top + MARGIN, bottom));
  }
}

let nextFrame;

/** Call `scroll` now, and again until the node stays still: what is around it has only a guessed height until drawn. */
function scrollUntilStill(node, scroll) {
  let [place, stillFrames] = [null, 0];
  stopScrolling();
  (function check() {
    const { top, height } = node.getBoundingClientRect();
    const now = [top + scrollY, height, document.body.offsetHeight].map(Math.round).join();
    stillFrames = now === place ? stillFrames + 1 : 0;
    place = now;
    if (!stillFrames) scroll();
    if (stillFrames < STILL_FRAMES) nextFrame = requestAnimationFrame(check);
  })();
}

// The reader's own scrolling ends that.
const stopScrolling = () => cancelAnimationFrame(nextFrame);
for (const type of ["wheel", "touchmove"]) addEventListener(type, stopScrolling, { passive: true });
addEventListener("keydown", ({ key }) => /^(Arrow|Page|Home|End| )/.test(key) && stopScrolling());

/** Return the page, section or element that is at the top of the window. */
function firstInSight() {
  const line = sight().top + MARGIN;
  let found = document.querySelector("main");
  for (const selector of [".page-view", ".section", ".group", ".element"]) {
    found = all(selector, found).find((node) => node.getBoundingClientRect().bottom > line) ?? found;
  }
  return found;
}
