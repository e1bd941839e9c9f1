// Pictures and folded groups cost the browser nothing until they come near the window.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const nearby = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => reveal(entry.target)),
  { rootMargin: "100% 0px" },
);

function reveal(part) {
  nearby.unobserve(part);
  if (part.dataset.holds) {
    // Where scripts run, a noscript's content stays unparsed. It was escaped like all the rest.
    part.innerHTML = part.firstElementChild.textContent;
    delete part.dataset.holds;
  }
  for (const image of all("[data-picture]", part)) {
    image.setAttribute(image.matches("img") ? "src" : "href", image.dataset.picture);
    delete image.dataset.picture;
  }
}

const foldedGroups = (id) => all(`[data-holds~="${CSS.escape(id)}"]`);

function find(id) {
  foldedGroups(id).forEach(reveal);
  return document.getElementById(id);
}

document.body.classList.remove("loading");
all(".picture, .group").forEach((part) => nearby.observe(part));
document.getElementById("folded").hidden = !document.querySelector("[data-holds]");
