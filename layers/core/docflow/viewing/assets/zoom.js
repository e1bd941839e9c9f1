// All the pages' pictures have one zoom, a multiple of the size that fits.

const ZOOMS = [1, 1.5, 2, 3, 4, 6];
const zoomButtons = document.getElementById("zoom")?.children;
let zoomStep = 0;

/** Zoom about the selected boxes, or else about the middle of what each picture in sight shows. */
function zoomTo(step) {
  if (!zoomButtons) return;
  const middles = all(".page").filter(isInSight).flatMap((page) => all(".original", page)).map((original) => [
    original,
    (original.scrollLeft + original.clientWidth / 2) / original.scrollWidth,
    (original.scrollTop + original.clientHeight / 2) / original.scrollHeight,
  ]);
  zoomStep = Math.max(0, Math.min(step, ZOOMS.length - 1));
  document.documentElement.style.setProperty("--zoom", ZOOMS[zoomStep]);
  zoomButtons.fit.textContent = zoomStep ? `${ZOOMS[zoomStep] * 100}%` : "Fit";
  for (const [original, x, y] of middles) {
    original.scrollTo(x * original.scrollWidth - original.clientWidth / 2, y * original.scrollHeight - original.clientHeight / 2);
  }
  const { target, boxes } = selectionInSight() ?? {};
  if (boxes?.length && !target.matches(".page")) scrollOriginalTo(boxes, "center");
}

const zoom = { in: () => zoomTo(zoomStep + 1), out: () => zoomTo(zoomStep - 1), fit: () => zoomTo(0) };
for (const button of zoomButtons ?? []) {
  button.addEventListener("click", zoom[button.name]);
  button.addEventListener("mousedown", (event) => event.preventDefault()); // The selection keeps the focus, for Tab.
}
