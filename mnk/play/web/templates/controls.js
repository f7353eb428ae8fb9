// Buttons, keys, the pointer and the forms, each tied to its action.
import * as actions from "actions.js";
import { cellAt, cursor, moveCursor } from "board.js";
import { $, say } from "dom.js";
import { IS_LIVE } from "server.js";
import { game, state } from "state.js";
import { columnLabel } from "viewer.js";

const MOST_FILE_BYTES = 1 << 20; // only a file's first game is used
const DIRECTIONS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const STEPS = { Home: () => 0, ArrowLeft: (shown) => shown - 1, ArrowRight: (shown) => shown + 1, End: () => Infinity };

export const picksColumns = () => game.look === "discs" && state.mode !== "setup";
const choose = (cell, isRepeat) => actions.chooseCell(cell, "XO"[$("[name=brush]:checked").value], isRepeat);

function tieBoard(board) {
  const point = (cell) => moveCursor(cell, picksColumns());
  board.onmousedown = (event) => event.preventDefault(); // after a click the arrow keys still step through the moves
  board.onpointermove = (event) => event.pointerType === "mouse" && point(cellAt(event));
  board.onpointerleave = board.onblur = () => point(null);
  board.onclick = (event) => cellAt(event) !== null && choose(cellAt(event), event.detail > 1);
  board.onfocus = () => point(Math.floor(game.rows / 2) * game.cols + Math.floor(game.cols / 2));
  board.onkeydown = (event) => {
    const { rows, cols } = game;
    const direction = DIRECTIONS[event.key];
    if (event.altKey || !(direction || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (cursor === null) return board.onfocus();
    if (!direction) return choose(cursor, event.repeat);
    const row = (Math.floor(cursor / cols) + direction[0] + rows) % rows;
    const col = ((cursor % cols) + direction[1] + cols) % cols;
    point(row * cols + col);
    say($("#message"), picksColumns() ? `Column ${col + 1}` : `Column ${columnLabel(game, col)}, row ${row + 1}`);
  };
}

function tieFirstScreen(form) {
  form.elements.other.oninput = () => (form.elements.board.value = "");
  form.onsubmit = (event) => {
    event.preventDefault();
    const { board, other, side, opponent } = Object.fromEntries(new FormData(form));
    if (!board && !other.trim()) return say(form.querySelector(".message"), "type a board, such as 9x9x5", true);
    actions.startGame({ board: board || other, side: side || "XO"[Math.floor(2 * Math.random())], opponent: opponent ?? "human" });
  };
}

function base64Of(file) {
  return new Promise((done) => {
    const reader = Object.assign(new FileReader(), { onload: () => done(reader.result.split(",")[1] ?? "") });
    reader.readAsDataURL(file.slice(0, MOST_FILE_BYTES));
  });
}

function tieOpening(dialog, form) {
  $("#open").onclick = () => {
    form.reset();
    say(form.querySelector(".message"), "");
    dialog.showModal();
  };
  form.elements.cancel.onclick = () => dialog.close();
  form.elements.file.onchange = () => form.requestSubmit();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [file] = form.elements.file.files;
    const error = await actions.open(file ? { file: await base64Of(file) } : { text: form.elements.text.value });
    form.elements.file.value = "";
    if (error) say(form.querySelector(".message"), error, true);
    else dialog.close();
  };
}

function copyLink() {
  navigator.clipboard.writeText(location.href).then(
    () => say($("#message"), "Copied. The link works wherever mnk-play --web runs."),
    () => say($("#message"), "Copy the link from the address bar."),
  );
}

function onKey(event) {
  const isForSomethingElse = event.altKey || event.ctrlKey || event.metaKey || event.target.closest("input, dialog");
  if (isForSomethingElse || event.defaultPrevented || !game || ["new", "setup"].includes(state.mode)) return;
  const button = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  const column = "123456789".indexOf(event.key);
  if (event.key in STEPS) actions.stepTo(STEPS[event.key]);
  else if (button) button.onclick();
  else if (IS_LIVE && picksColumns() && column >= 0 && column < game.cols) choose(column, event.repeat);
  else return;
  event.preventDefault();
}

export function tieControls(askHint) {
  const buttons = {
    undo: actions.undo,
    redo: actions.redo,
    hint: askHint,
    analyse: () => actions.toggle("analysis"),
    both: () => actions.toggle("both"),
    "ask-review": actions.toggleReview,
    better: actions.showBetter,
    "leave-line": actions.leaveLine,
    "next-mistake": actions.nextMistake,
    retry: actions.playOn,
    share: () => actions.download("save_review"),
    save: () => actions.download("save"),
    new: actions.showFirstScreen,
    resume: actions.backToGame,
    "set-up": actions.beginSetUp,
    clear: actions.clearSetUp,
    finish: actions.finishSetUp,
    cancel: actions.backToGame,
    copy: copyLink,
  };
  for (const button of document.querySelectorAll("button[id]")) button.onclick = buttons[button.id];
  Object.values(STEPS).forEach((step, index) => ($("#steps").children[index].onclick = () => actions.stepTo(step)));
  addEventListener("keydown", onKey);
  if (!IS_LIVE) return;
  tieBoard($("#board"));
  tieFirstScreen($("#start"));
  tieOpening($("#opening"), $("#opening form"));
}
