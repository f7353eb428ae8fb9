import { add, drawBoard } from "viewer.js";

function showGame(viewer, game) {
  viewer.style.setProperty("--cols", game.cols);
  if (game.title) add(viewer, "p", { textContent: game.title });
  const { stones, show } = drawBoard(viewer, game);
  if (!stones.length) return add(viewer, "pre", { className: "said", textContent: game.notes[0] ?? "" });
  const controls = add(viewer, "div", { className: "controls" });
  const slider = add(controls, "input", { type: "range", min: 0, max: stones.length, ariaLabel: "Moves shown" });
  const step = (moves) => {
    slider.value = slider.valueAsNumber + moves;
    show(slider.valueAsNumber);
    counter.textContent = `move ${slider.value} of ${stones.length}`;
    const said = [slider.value - 1, ...(slider.value === slider.max ? [stones.length] : [])].map((ply) => game.notes[ply]);
    note.textContent = said.filter(Boolean).join("\n\n");
  };
  const buttons = { Start: -stones.length, Back: -1, Next: 1, End: stones.length };
  for (const name in buttons) add(controls, "button", { textContent: name, onclick: () => step(buttons[name]) });
  const counter = add(controls, "output", {});
  const note = add(viewer, "pre", { className: "said" });
  const keys = { Home: buttons.Start, ArrowLeft: -1, ArrowRight: 1, End: buttons.End };
  slider.oninput = () => step(0);
  viewer.tabIndex = 0;
  viewer.onkeydown = (event) => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(keys[event.key]);
  };
  addEventListener("beforeprint", () => step(game.marked_at - slider.valueAsNumber));
  step(buttons.Start);
  if (game.opens_at_end) step(game.marked_at);
}

for (const viewer of document.querySelectorAll("[data-game]")) showGame(viewer, JSON.parse(viewer.dataset.game));

// A cell of a cross table opens its games over the page.
for (const table of document.querySelectorAll(".table:has(+ script)")) {
  let games;
  table.onclick = ({ target }) => {
    if (!target.dataset.opens) return;
    games ??= JSON.parse(table.nextElementSibling.textContent);
    const dialog = add(document.body, "dialog", { onclose: () => dialog.remove() });
    add(dialog, "button", { textContent: "Close", className: "close", onclick: () => dialog.close() });
    for (const game of games[target.dataset.opens]) showGame(add(dialog, "div", { className: "replay" }), game);
    dialog.showModal();
  };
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
