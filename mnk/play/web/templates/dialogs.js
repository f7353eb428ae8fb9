// Ways into and out of a game: the first screen, the address, files, and setting up a position.
const MOST_FILE_BYTES = 1 << 20; // only a file's first game is used
const start = $("#start");
const opening = $("#opening form");

function showFirstScreen() {
  const { board, side, opponent } = view.game?.link ?? FACTS.choices;
  const isNamed = [...start.elements.board].some((choice) => choice.value === board);
  start.elements.board.value = isNamed ? board : "";
  start.elements.other.value = isNamed ? "" : board;
  start.elements.side.value = side;
  start.elements.opponent.value = opponent;
  $("#resume").hidden = !view.game;
  $("#table").hidden = true;
  start.hidden = false;
  start.querySelector(".main").focus({ preventScroll: true });
}

start.elements.other.oninput = () => (start.elements.board.value = "");
start.onsubmit = async (event) => {
  event.preventDefault();
  const { board, other, side, opponent } = Object.fromEntries(new FormData(start));
  const link = { board: board || other, side: side || (Math.random() < 0.5 ? "X" : "O"), opponent: opponent ?? "human" };
  const game = await ask("game", "game", link, start.querySelector(".message"));
  if (!game) return;
  say("", false, start.querySelector(".message"));
  goOn(game, { isNewGame: true });
};
$("#new").onclick = () => {
  for (const request of Object.values(pending)) request.abort();
  showFirstScreen();
};
$("#resume").onclick = () => goOn(view.game);

async function followAddress() {
  const link = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const game = link.board && (await ask("game", "game", link, start.querySelector(".message")));
  stopEditing();
  undone = [];
  if (game) goOn(game, { count: /^\d+$/.test(link.shown) ? Number(link.shown) : undefined });
  else showFirstScreen();
}
addEventListener("popstate", followAddress);

$("#copy").onclick = () =>
  navigator.clipboard.writeText(location.href).then(
    () => say("Copied. The link works wherever mnk-play --web runs."),
    () => say("Copy the link from the address bar."),
  );

async function download(name) {
  const file = await ask("save", name, view.game.link);
  if (!file) return;
  const href = URL.createObjectURL(new Blob([file.content]));
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
}
$("#save").onclick = () => download("save");
$("#share").onclick = () => download("save_review");

function base64Of(file) {
  return new Promise((done) => {
    const reader = Object.assign(new FileReader(), { onload: () => done(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(file.slice(0, MOST_FILE_BYTES));
  });
}

$("#open").onclick = () => {
  opening.reset();
  say("", false, opening.querySelector(".message"));
  $("#opening").showModal();
};
opening.elements.cancel.onclick = () => $("#opening").close();
opening.elements.file.onchange = () => opening.requestSubmit();
opening.onsubmit = async (event) => {
  event.preventDefault();
  const [file] = opening.elements.file.files;
  const content = file ? { file: await base64Of(file) } : { text: opening.elements.text.value };
  opening.elements.file.value = "";
  const game = await ask("game", "open", { ...view.game.link, ...content }, opening.querySelector(".message"));
  if (!game) return;
  $("#opening").close();
  goOn(game, { isNewGame: true });
};

let edited = null; // while a position is set up: the side of the stone on each cell
const isEditing = () => edited !== null;

function showEdited() {
  const set_up = [0, 1].map((side) => [...edited.keys()].filter((cell) => edited.get(cell) === side));
  showBoard({ ...view.game, set_up, moves: [], winning: [], forbidden: [] });
  moveCursor(cursor);
}

function stopEditing() {
  edited = null;
  chooseCell = playCell;
  $("#editor").hidden = true;
}

function editCell(cell) {
  const side = Number($("[name=brush]:checked").value);
  if (edited.get(cell) === side) edited.delete(cell);
  else edited.set(cell, side);
  showEdited();
}

$("#set-up").onclick = () => {
  for (const request of Object.values(pending)) request.abort();
  const game = visibleGame();
  edited = new Map(game.set_up.flatMap((cells, side) => cells.map((cell) => [cell, side])));
  game.moves.slice(0, view.shown).forEach((cell, index) => edited.set(cell, (firstPly(game) + index) % 2));
  chooseCell = editCell;
  document.querySelectorAll("#editor span").forEach((label, side) => (label.textContent = game.side_names[side]));
  $("#status").textContent = "Set up a position";
  $("#editor").hidden = false;
  say();
  showEdited();
};
$("#clear").onclick = () => {
  edited.clear();
  showEdited();
};
$("#cancel").onclick = () => {
  stopEditing();
  goOn(view.game);
};
$("#finish").onclick = async () => {
  const { rows, cols, link } = view.game;
  const rowText = (row) => Array.from({ length: cols }, (_, col) => "XO"[edited.get(row * cols + col)] ?? ".").join("");
  const position = Array.from({ length: rows }, (_, row) => rowText(row)).join("/");
  const game = await ask("game", "game", { ...link, position, moves: "", side: "XO"[edited.size % 2] });
  if (!game) return;
  stopEditing();
  goOn(game, { isNewGame: true });
};

followAddress();
