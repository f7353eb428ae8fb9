// Playing. The server knows the rules, and the game lives in the page's address, so a reload keeps it.
const LEAST_THINKING = 450; // milliseconds, so that the person's own move lands first
const UNREACHABLE = "the server does not answer; start mnk-play --web again, and reload this page";
const pending = {}; // a request of each kind, to call off when it is outdated
let undone = []; // games, for redo
let cursor = null; // the cell under the pointer or the keys
let chooseCell = playCell; // setting up a position swaps this

// Returns nothing if the request fails or is called off.
async function ask(kind, name, link, errorPlace) {
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(link), signal };
  const answer = await fetch(`/api/${name}`, request).then((response) => response.json()).catch(() => ({ error: UNREACHABLE }));
  if (signal.aborted) return;
  if (!answer.error) return answer;
  say(`${answer.error.replace(/\.$/, "")}.`, true, errorPlace);
}

const linkUpTo = (count) => ({ ...view.game.link, moves: visibleGame().move_names.slice(0, count).join(" ") });
const isAtEnd = () => !view.line && view.shown === view.game.moves.length;

function addressOf(link) {
  const fields = new URLSearchParams(Object.entries(link).filter(([, value]) => value !== ""));
  return `#${fields}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

// `isNewGame` leaves the game before it behind the browser's Back button.
async function goOn(game, { isNewGame = false, count } = {}) {
  for (const kind of ["review", "reply"]) pending[kind]?.abort();
  if (isNewGame) history.pushState(null, "", addressOf(game.link));
  if (isNewGame) undone = [];
  view.review = null;
  $("#start").hidden = true;
  setGame(game, count);
  if (game.fault) say(game.fault, true);
  if (!game.is_opponents_turn) return;
  const pause = new Promise((done) => setTimeout(done, LEAST_THINKING));
  const [reply] = await Promise.all([ask("reply", "reply", game.link), pause]);
  if (reply && view.game === game && $("#steps").offsetParent) goOn(reply, { count: isAtEnd() ? undefined : view.shown });
}

async function playCell(cell) {
  const isBranch = !isAtEnd();
  if (!isBranch && view.game.is_opponents_turn) return;
  const game = await ask("game", "play", { ...linkUpTo(view.shown), cell: `${cell}` });
  if (!game) return;
  undone = [];
  goOn(game, { isNewGame: isBranch });
}

$("#undo").onclick = async () => {
  const before = view.game;
  const game = await ask("game", "undo", before.link);
  if (!game) return;
  undone.push(before);
  goOn(game);
};
$("#redo").onclick = () => undone.length && goOn(undone.pop());

$("#hint").onclick = async () => {
  say("Thinking...");
  const hint = await ask("hint", "hint", linkUpTo(view.shown));
  if (!hint) return;
  say(hint.text);
  draw(view.board.svg, "circle", { class: "hinted", r: 3.9, ...centreOf(view.game, hint.cell) });
};

$("#ask-review").onclick = async () => {
  say("Reviewing. This takes up to 20 seconds...");
  const review = await ask("review", "review", view.game.link);
  if (!review) return;
  view.review = review;
  setGame(view.game, markedMoves()[0]);
};

$("#retry").onclick = async () => {
  const count = Math.max(notedMove() - 1, 0);
  const side = "XO"[(firstPly(view.game) + count) % 2];
  const game = await ask("game", "game", { ...linkUpTo(count), side });
  if (game) goOn(game, { isNewGame: true });
};

afterStep.push(() => {
  pending.hint?.abort();
  $(".hinted")?.remove();
  say();
  $("#undo").disabled = !view.game.moves.length;
  $("#redo").disabled = !undone.length;
  $("#ask-review").disabled = !view.game.moves.length;
  $("#ask-review").classList.toggle("main", view.game.is_over && !view.review);
  history.replaceState(null, "", addressOf({ ...view.game.link, shown: isAtEnd() || view.line ? "" : view.shown }));
  moveCursor(cursor);
});

function moveCursor(cell) {
  const { game } = view;
  cursor = cell < game.rows * game.cols ? cell : null;
  $(".cursor")?.remove();
  if (cursor === null) return;
  const isColumn = game.look === "discs" && !isEditing();
  const [row, col] = [isColumn ? 0 : Math.floor(cursor / game.cols), cursor % game.cols];
  const height = isColumn ? 10 * game.rows : 10;
  draw(view.board.svg, "rect", { class: "cursor", x: 10 * col, y: 10 * row, width: 10, height, rx: 1 });
}

function cellAt({ clientX, clientY }) {
  const point = new DOMPoint(clientX, clientY).matrixTransform(view.board.svg.getScreenCTM().inverse());
  const [row, col] = [Math.floor(point.y / 10), Math.floor(point.x / 10)];
  const { rows, cols } = view.game;
  return row >= 0 && row < rows && col >= 0 && col < cols ? row * cols + col : null;
}

const board = $("#board");
board.onmousedown = (event) => event.preventDefault(); // after a click the arrow keys still step through the moves
board.onpointermove = (event) => event.pointerType === "mouse" && moveCursor(cellAt(event));
board.onpointerleave = board.onblur = () => moveCursor(null);
board.onclick = (event) => cellAt(event) !== null && chooseCell(cellAt(event));
board.onfocus = () => moveCursor(Math.floor(view.game.rows / 2) * view.game.cols + Math.floor(view.game.cols / 2));
board.onkeydown = (event) => {
  const { rows, cols } = view.game;
  const direction = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (event.altKey || !(direction || event.key === "Enter" || event.key === " ")) return;
  event.preventDefault();
  if (cursor === null) return board.onfocus();
  if (!direction) return chooseCell(cursor);
  const row = (Math.floor(cursor / cols) + direction[0] + rows) % rows;
  const col = ((cursor % cols) + direction[1] + cols) % cols;
  moveCursor(row * cols + col);
  say(view.game.look === "discs" ? `Column ${col + 1}` : `Column ${columnLabel(view.game, col)}, row ${row + 1}`);
};

for (const [key, id] of Object.entries({ u: "#undo", r: "#redo", h: "#hint", a: "#analyse" })) shortcuts[key] = () => $(id).click();
for (let col = 0; col < 9; col++) shortcuts[col + 1] = () => view.game.look === "discs" && col < view.game.cols && playCell(col);
