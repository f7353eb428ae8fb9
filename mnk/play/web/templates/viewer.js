// The one drawing of a board, for every page. A game is a picture of pictures.py; its `look` picks the style.
const SVG = "http://www.w3.org/2000/svg";

export function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

export function draw(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS(SVG, tag));
  for (const name in attributes) shape.setAttribute(name, attributes[name]);
  shape.textContent = text;
  return shape;
}

export const columnLabel = (game, col) => (game.has_letters ? String.fromCharCode(97 + col) : col + game.first_label);
export const firstPly = (game) => game.set_up.flat().length;

// A cell is 10 by 10.
export const centreOf = (game, cell) => ({
  transform: `translate(${10 * (cell % game.cols) + 5} ${10 * Math.floor(cell / game.cols) + 5})`,
});

function drawGrid(svg, game) {
  const { rows, cols } = game;
  draw(svg, "rect", { class: "ground", width: 10 * cols, height: 10 * rows, rx: 1 });
  const inset = game.look === "stones" ? 5 : 0; // stones stand on the lines, and marks between them
  let lines = "";
  for (let y = inset; y <= 10 * rows; y += 10) lines += `M${inset} ${y}H${10 * cols - inset}`;
  for (let x = inset; x <= 10 * cols; x += 10) lines += `M${x} ${inset}V${10 * rows - inset}`;
  draw(svg, "path", { class: "lines", d: lines });
}

// The frame that discs fall behind.
function drawFrame(svg, { rows, cols }) {
  let outline = `M-1 0h${10 * cols + 2}v${10 * rows + 1}h${-10 * cols - 2}z`;
  for (let cell = 0; cell < rows * cols; cell++) {
    outline += `M${10 * (cell % cols) + 1} ${10 * Math.floor(cell / cols) + 5}a4 4 0 0 0 8 0a4 4 0 0 0-8 0`;
  }
  draw(svg, "path", { class: "frame", d: outline });
}

function drawStone(parent, game, cell, side, number = "", isGiven = false) {
  const stone = draw(draw(parent, "g", centreOf(game, cell)), "g", { class: "XO"[side] });
  const radius = game.look === "stones" ? 4.6 : 4;
  draw(stone, "rect", { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius, rx: isGiven ? 0 : radius });
  if (game.look === "marks") {
    draw(stone, "path", { d: side ? "M-2.8 0a2.8 2.8 0 0 0 5.6 0a2.8 2.8 0 0 0-5.6 0" : "M-2.6-2.6l5.2 5.2m0-5.2l-5.2 5.2" });
  }
  if (game.look) draw(stone, "circle", { class: "dot", r: 0.9 });
  else draw(stone, "text", { class: number > 99 ? "long" : "" }, number);
  return stone;
}

// Returns the picture, the stones of the moves, and a function that shows so many of them.
export function drawBoard(parent, game) {
  const { rows, cols } = game;
  const labelSize = game.look ? Math.min(4.6, 0.42 * Math.max(rows, cols)) : 4.6;
  const left = game.look === "discs" ? 1 : 1.7 * labelSize;
  const top = 1.5 * labelSize;
  const viewBox = `${-left} ${-top} ${10 * cols + left + 1} ${10 * rows + top + 1}`;
  const svg = draw(parent, "svg", { class: `board ${game.look ?? "numbered"}`, viewBox, role: "img", "aria-label": "The board" });
  drawGrid(svg, game);

  const labels = draw(svg, "g", { class: "labels", "font-size": labelSize });
  for (let col = 0; col < cols; col++) draw(labels, "text", { x: 10 * col + 5, y: -top / 2 }, columnLabel(game, col));
  for (let row = 0; row < rows && game.look !== "discs"; row++) {
    draw(labels, "text", { x: -left / 2, y: 10 * row + 5 }, row + game.first_label);
  }

  game.set_up.forEach((cells, side) => cells.forEach((cell) => drawStone(svg, game, cell, side)));
  const band = draw(svg, "g", {});
  if (game.key_line?.length) {
    const ends = [Math.min(...game.key_line), Math.max(...game.key_line)];
    const points = ends.map((cell) => `${10 * (cell % cols) + 5} ${10 * Math.floor(cell / cols) + 5}`);
    draw(band, "path", { class: "band", d: `M${points.join("L")}` });
  }
  const first = firstPly(game);
  const stones = game.moves.map((cell, index) =>
    drawStone(svg, game, cell, (first + index) % 2, first + index + 1, index < game.opening),
  );
  if (game.look === "discs") drawFrame(svg, game);

  const ending = draw(svg, "g", { class: "ending" });
  for (const cell of game.winning) draw(ending, "circle", { class: "line", r: 4.5, ...centreOf(game, cell) });
  const marks = draw(svg, "g", { class: "verdicts" });
  const markedAt = game.marked_at ?? stones.length;
  const mark = (cell, tag, attributes) => draw(marks, tag, { ...attributes, ...centreOf(game, cell) });
  for (const cell of game.right ?? []) mark(cell, "circle", { class: "right", r: 3.6 });
  for (const cell of game.forbidden ?? []) mark(cell, "path", { class: "wrong forbidden", d: "M-1.5-1.5l3 3m0-3l-3 3" });
  if (game.wrong >= 0) mark(game.wrong, "path", { class: "wrong", d: "M-3-3l6 6m0-6l-6 6" });

  function show(count) {
    stones.forEach((stone, index) => {
      stone.classList.toggle("unplayed", index >= count);
      stone.classList.toggle("last", index === count - 1);
    });
    ending.classList.toggle("unplayed", count < stones.length);
    marks.classList.toggle("absent", count !== markedAt);
    band.classList.toggle("absent", count < markedAt);
  }
  return { svg, stones, show };
}
