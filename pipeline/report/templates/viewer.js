// The one game viewer of every page. A game is a Replay of document.py.
const SVG = "http://www.w3.org/2000/svg";
const DIRECTIONS = [[0, 1], [1, 0], [1, 1], [1, -1]];

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function draw(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS(SVG, tag));
  for (const name in attributes) shape.setAttribute(name, attributes[name]);
  shape.textContent = text;
  return shape;
}

// The cells of the runs through the last move that are long enough to win.
function winningCells(game) {
  if (!game.winning_run) return [];
  const own = new Set(game.moves.filter((_, ply) => ply % 2 !== game.moves.length % 2));
  const last = game.moves.at(-1);
  return DIRECTIONS.flatMap(([down, right]) => {
    const run = [last];
    for (const sign of [1, -1]) {
      let [row, col] = [Math.floor(last / game.cols) + sign * down, (last % game.cols) + sign * right];
      for (; col >= 0 && col < game.cols && own.has(row * game.cols + col); row += sign * down, col += sign * right) {
        run.push(row * game.cols + col);
      }
    }
    return run.length >= game.winning_run ? run : [];
  });
}

// A cell is 10 by 10. Returns the stones, and the marks that belong to the last position.
function drawBoard(parent, game) {
  const { rows, cols } = game;
  const label = "The board, with numbered moves";
  const svg = draw(parent, "svg", { viewBox: `-8 -7 ${10 * cols + 9} ${10 * rows + 8}`, role: "img", "aria-label": label });
  const at = (cell) => ({ transform: `translate(${10 * (cell % cols) + 5} ${10 * Math.floor(cell / cols) + 5})` });
  const labels = draw(svg, "g", { class: "labels" });
  for (let row = 0; row <= rows; row++) {
    draw(svg, "path", { class: "lines", d: `M0 ${10 * row}h${10 * cols}` });
    if (row < rows) draw(labels, "text", { x: -4, y: 10 * row + 5 }, row + game.first_label);
  }
  for (let col = 0; col <= cols; col++) {
    draw(svg, "path", { class: "lines", d: `M${10 * col} 0v${10 * rows}` });
    if (col < cols) draw(labels, "text", { x: 10 * col + 5, y: -3.5 }, col + game.first_label);
  }
  const stones = game.moves.map((cell, ply) => {
    const stone = draw(svg, "g", { class: "XO"[ply % 2], ...at(cell) });
    draw(stone, "rect", { x: -4, y: -4, width: 8, height: 8, rx: ply < game.opening ? 0 : 4 });
    draw(stone, "text", {}, ply + 1);
    return stone;
  });
  const ending = draw(svg, "g", { class: "ending" });
  for (const cell of winningCells(game)) draw(ending, "path", { class: "line", d: "M-5-5h10v10h-10z", ...at(cell) });
  for (const cell of game.right) draw(ending, "circle", { class: "right", r: 3.6, ...at(cell) });
  if (game.wrong >= 0) draw(ending, "path", { class: "wrong", d: "M-3-3l6 6m0-6l-6 6", ...at(game.wrong) });
  return { stones, ending };
}

function showGame(viewer, game) {
  viewer.style.setProperty("--cols", game.cols);
  if (game.title) add(viewer, "p", { textContent: game.title });
  const { stones, ending } = drawBoard(viewer, game);
  if (!stones.length) return;
  const controls = add(viewer, "div", { className: "controls" });
  const slider = add(controls, "input", { type: "range", min: 0, max: stones.length, ariaLabel: "Moves shown" });
  const step = (moves) => {
    slider.value = slider.valueAsNumber + moves;
    const shown = slider.valueAsNumber;
    stones.forEach((stone, ply) => {
      stone.classList.toggle("unplayed", ply >= shown);
      stone.classList.toggle("last", ply === shown - 1);
    });
    ending.classList.toggle("unplayed", shown < stones.length);
    counter.textContent = `move ${shown} of ${stones.length}`;
  };
  const buttons = { Start: -stones.length, Back: -1, Next: 1, End: stones.length };
  for (const name in buttons) add(controls, "button", { textContent: name, onclick: () => step(buttons[name]) });
  const counter = add(controls, "output", {});
  const keys = { Home: buttons.Start, ArrowLeft: -1, ArrowRight: 1, End: buttons.End };
  slider.oninput = () => step(0);
  viewer.tabIndex = 0;
  viewer.onkeydown = (event) => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(keys[event.key]);
  };
  addEventListener("beforeprint", () => step(buttons.End));
  step(game.opens_at_end ? buttons.End : buttons.Start);
}

for (const viewer of document.querySelectorAll("[data-game]")) showGame(viewer, JSON.parse(viewer.dataset.game));

// A cell of a cross table opens its games over the page.
for (const table of document.querySelectorAll(".table:has(+ script)")) {
  let games;
  table.onclick = ({ target }) => {
    if (!target.dataset.opens) return;
    games ??= JSON.parse(table.nextElementSibling.textContent);
    const dialog = add(document.body, "dialog", { onclose: () => dialog.remove() });
    for (const game of games[target.dataset.opens]) showGame(add(dialog, "div", { className: "replay" }), game);
    add(dialog, "button", { textContent: "Close", className: "close", onclick: () => dialog.close() });
    dialog.showModal();
  };
}
