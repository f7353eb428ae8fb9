// Without scripts each game shows its final position, with numbered moves. This adds stepping through it.
for (const replay of document.querySelectorAll(".replay")) {
  const stones = [...replay.querySelectorAll(".X, .O")];
  if (!stones.length) continue;
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const controls = add(replay, "div", { className: "controls" });
  const slider = add(controls, "input", { type: "range", min: 0, max: stones.length, ariaLabel: "Moves shown" });
  const show = (count) => {
    slider.value = count;
    const shown = slider.valueAsNumber;
    stones.forEach((stone, ply) => {
      stone.classList.toggle("unplayed", ply >= shown);
      stone.classList.toggle("last", ply === shown - 1);
    });
    replay.querySelector(".line").classList.toggle("unplayed", shown < stones.length);
    counter.textContent = ` move ${shown} of ${stones.length}`;
  };
  const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -stones.length, End: stones.length };
  add(controls, "button", { textContent: "Back", onclick: () => show(slider.valueAsNumber - 1) });
  add(controls, "button", { textContent: "Next", onclick: () => show(slider.valueAsNumber + 1) });
  const counter = add(controls, "output", {});
  slider.oninput = () => show(slider.valueAsNumber);
  replay.tabIndex = 0;
  replay.onkeydown = (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    show(slider.valueAsNumber + steps[event.key]);
  };
  addEventListener("beforeprint", () => show(stones.length));
  show(stones.length);
}

// A table that is wider than the screen says so.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.previousElementSibling.classList.toggle("shown", target.scrollWidth > target.clientWidth + 1);
});
document.querySelectorAll(".table").forEach((table) => widths.observe(table));

// Paper has no folds. The style sheet opens them too, in browsers that can.
let opened = [];
addEventListener("beforeprint", () => (opened = [...document.querySelectorAll("details:not([open])")]).forEach((fold) => (fold.open = true)));
addEventListener("afterprint", () => opened.forEach((fold) => (fold.open = false)));
