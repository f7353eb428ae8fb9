// The board with its stones, marks and cursor, and the list of moves.
import { stepTo } from "actions.js";
import { $, pointIn, whenChanged } from "dom.js";
import { add, centreOf, draw, drawBoard, firstPly } from "viewer.js";

const DROP_MILLISECONDS = 130; // for the first row; the rest follow as things fall
const MARKS = { mistake: "??", losing: "?", blunder: "?", doubtful: "?!" };
let drawn; // what drawBoard returned, with the game that it shows
let lastStones = 0;
export let cursor = null; // the cell under the pointer or the keys

function animate(stone, game, cell) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  if (game.look !== "discs") return stone.animate({ transform: ["scale(1.25)", "none"], opacity: [0.3, 1] }, 130);
  const rows = Math.floor(cell / game.cols) + 1;
  const fall = [
    { transform: `translateY(${-10 * rows}px)`, easing: "ease-in" },
    { transform: "none", offset: 0.72, easing: "ease-out" },
    { transform: "translateY(-1.6px)", offset: 0.86, easing: "ease-in" },
    { transform: "none" },
  ];
  stone.animate(fall, 1.4 * DROP_MILLISECONDS * Math.sqrt(rows));
}

const drawGame = whenChanged((game) => {
  $("#board").replaceChildren();
  drawn = { ...drawBoard($("#board"), game), game };
  const { width, height } = drawn.svg.viewBox.baseVal;
  $("#table").style.setProperty("--aspect", width / height);
});

// A group over the board, which replaces the last one of its name.
export function layer(name) {
  drawn.svg.querySelector(`.${name}`)?.remove();
  return draw(drawn.svg, "g", { class: name });
}

export function moveCursor(cell, isColumn) {
  const { rows, cols } = drawn.game;
  const parent = layer("cursors");
  cursor = cell < rows * cols ? cell : null;
  if (cursor === null) return;
  const y = isColumn ? 0 : 10 * Math.floor(cursor / cols);
  draw(parent, "rect", { class: "cursor", x: 10 * (cursor % cols), y, width: 10, height: isColumn ? 10 * rows : 10, rx: 1 });
}

export function cellAt(event) {
  const { x, y } = pointIn(drawn.svg, event);
  const [row, col] = [Math.floor(y / 10), Math.floor(x / 10)];
  const { rows, cols } = drawn.game;
  return row >= 0 && row < rows && col >= 0 && col < cols ? row * cols + col : null;
}

export function showBoard({ visible, count, isPuzzle }, hint) {
  drawGame(visible);
  drawn.show(count);
  if (count === lastStones + 1) animate(drawn.stones[count - 1], visible, visible.moves[count - 1]);
  lastStones = count;
  const marks = layer("advice");
  if (isPuzzle) draw(marks, "path", { class: "wrong", d: "M-2.4-2.4l4.8 4.8m0-4.8l-4.8 4.8", ...centreOf(visible, visible.moves[count]) });
  if (hint) draw(marks, "circle", { class: "hinted", r: 3.9, ...centreOf(visible, hint.cell) });
}

const listMoves = whenChanged((names, kinds, first, least) => {
  $("#moves").replaceChildren();
  names.forEach((name, index) => {
    const properties = { className: kinds[index], disabled: index + 1 < least, onclick: () => stepTo(() => index + 1) };
    const button = add(add($("#moves"), "li", {}), "button", properties);
    add(button, "small", { textContent: `${first + index + 1}.` });
    button.append(` ${name}${MARKS[kinds[index]] ?? ""}`);
  });
});

const markCurrent = whenChanged((shown) => {
  const list = $("#moves");
  list.querySelectorAll("button").forEach((button, index) => button.setAttribute("aria-current", index === shown - 1));
  const current = list.querySelector("[aria-current=true]");
  list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
});

export function showMoves({ visible, line, least, review, shown }) {
  const kindOf = (index) => (line && index >= least ? "better" : (review?.notes[index].kind ?? ""));
  const facts = [visible.move_names, visible.moves.map((_, index) => kindOf(index)), firstPly(visible), least];
  listMoves(...facts);
  markCurrent(shown, facts);
}
