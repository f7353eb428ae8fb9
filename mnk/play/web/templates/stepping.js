// Showing a game and stepping through it. This needs no server.
const $ = (selector) => document.querySelector(selector);
const DROP_MILLISECONDS = 130; // for the first row; the rest follow as things fall

const view = {
  game: null,
  review: null,
  line: null, // a better line, as a game of its own, while that is shown in place of the game
  branch: 0, // the number of moves that the line shares with the game
  shown: 0, // how many moves are on the board
  board: null, // what drawBoard returned
};
const afterStep = []; // the other scripts add what must follow the position

const visibleGame = () => view.line ?? view.game;
const sideToMove = () => (firstPly(view.game) + view.shown) % 2;

function say(text = "", isError = false, place = $("#message")) {
  place.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  place.classList.toggle("error", isError);
}

function animateStone(game, index) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const stone = view.board.stones[index];
  if (game.look !== "discs") return stone.animate({ transform: ["scale(1.25)", "none"], opacity: [0.3, 1] }, 130);
  const rows = Math.floor(game.moves[index] / game.cols) + 1;
  const fall = [
    { transform: `translateY(${-10 * rows}px)`, easing: "ease-in" },
    { transform: "none", offset: 0.72, easing: "ease-out" },
    { transform: "translateY(-1.6px)", offset: 0.86, easing: "ease-in" },
    { transform: "none" },
  ];
  stone.animate(fall, 1.4 * DROP_MILLISECONDS * Math.sqrt(rows));
}

function stepTo(count) {
  const game = visibleGame();
  const before = view.shown;
  view.shown = Math.min(Math.max(count, view.line ? view.branch : 0), game.moves.length);
  view.board.show(view.shown);
  if (view.shown === before + 1) animateStone(game, before);

  const list = $("#moves");
  list.querySelectorAll("button").forEach((button, index) => (button.ariaCurrent = index === view.shown - 1));
  const current = list.querySelector("[aria-current=true]");
  list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;

  const isAtEnd = view.shown === game.moves.length;
  const status = game.status?.replace(/(?<=^Your move as )[XO]$|^[XO](?= wins$)/, (mark) => game.side_names["XO".indexOf(mark)]);
  const place = view.shown ? `After move ${firstPly(game) + view.shown}` : "At the start";
  $("#status").textContent = view.line ? "A better line" : isAtEnd ? status : place;
  for (const follow of afterStep) follow();
}

function listMoves(game) {
  $("#moves").replaceChildren();
  game.move_names.forEach((name, index) => {
    const button = add(add($("#moves"), "li", {}), "button", { onclick: () => stepTo(index + 1) });
    const kind = view.line ? (index >= view.branch ? "better" : "") : view.review?.notes[index].kind;
    add(button, "small", { textContent: `${firstPly(game) + index + 1}.` });
    button.append(` ${name}${MARKS[kind] ?? ""}`);
    button.className = kind ?? "";
    button.disabled = Boolean(view.line) && index + 1 < view.branch;
  });
}

function showBoard(game) {
  $("#board").replaceChildren();
  view.board = drawBoard($("#board"), game);
  const { width, height } = view.board.svg.viewBox.baseVal;
  $("#table").style.setProperty("--aspect", width / height);
}

function redraw(count) {
  const { game } = view;
  $("#table").hidden = false;
  $("#goal").textContent = game.goal;
  $("#players").replaceChildren();
  game.players.forEach((player, side) => {
    const [name, mark] = [game.side_names[side], "XO"[side]];
    const textContent = `${name === mark ? name : `${name} (${mark})`}: ${player}`;
    add($("#players"), "span", { className: `${game.look}-${mark}`, textContent });
  });
  showBoard(visibleGame());
  listMoves(visibleGame());
  stepTo(count);
}

function setGame(game, count = game.moves.length) {
  Object.assign(view, { game, line: null });
  redraw(count);
}

const STEPS = {
  Home: () => stepTo(0),
  ArrowLeft: () => stepTo(view.shown - 1),
  ArrowRight: () => stepTo(view.shown + 1),
  End: () => stepTo(Infinity),
};
Object.values(STEPS).forEach((step, index) => ($("#steps").children[index].onclick = step));

const shortcuts = { ...STEPS };
addEventListener("keydown", (event) => {
  const isForSomethingElse = event.altKey || event.ctrlKey || event.metaKey || event.target.closest("input, dialog");
  const action = shortcuts[event.key] ?? shortcuts[event.key.toLowerCase()];
  if (!action || isForSomethingElse || event.defaultPrevented || !$("#steps").offsetParent) return;
  event.preventDefault();
  action();
});
