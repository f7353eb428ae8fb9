// A table that is wider than the screen says so.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.previousElementSibling.classList.toggle("shown", target.scrollWidth > target.clientWidth + 1);
});
document.querySelectorAll(".table").forEach((table) => widths.observe(table));

// Paper has no folds. The style sheet opens them too, in browsers that can.
let opened = [];
addEventListener("beforeprint", () => (opened = [...document.querySelectorAll("details:not([open])")]).forEach((fold) => (fold.open = true)));
addEventListener("afterprint", () => opened.forEach((fold) => (fold.open = false)));
