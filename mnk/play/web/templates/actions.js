// All that a person can do. Each action waits its turn, and then looks at the scene as it is by then.
import { attemptLink, scene } from "scene.js";
import { ask, askOnce, FACTS } from "server.js";
import { act, BLANK, game, linkOf, state } from "state.js";
import { firstPly } from "viewer.js";

const IN_PLAY = { mode: "", shown: "", at: "", line: "", stones: "", undone: "" };
let typedAhead = []; // cells that were chosen while the opponent was thinking

// An action that makes the moves that were typed ahead void.
const leaving = (action) =>
  act((go) => {
    typedAhead = [];
    return action(go);
  });

async function play(go, cell) {
  const { isAtEnd, link, toMove } = scene();
  if (!isAtEnd && game.own_side !== null && toMove !== game.own_side) {
    throw new Error(`it is ${game.players[toMove]}'s move here; step to one of yours, or choose Both sides`);
  }
  const answer = await ask("play", { ...link, cell: `${cell}` });
  await go({ ...IN_PLAY, moves: answer.link.moves }, { isNew: !isAtEnd, answer });
}

async function attempt(go, at, cell) {
  await askOnce("attempt", attemptLink(at, cell));
  await go({ at, line: cell, shown: at + 1 });
}

function withStone(cell, mark) {
  const place = cell + Math.floor(cell / game.cols); // past the "/" of each row
  return state.stones.slice(0, place) + (state.stones[place] === mark ? "." : mark) + state.stones.slice(place + 1);
}

// `mark` is the stone that a set-up puts there. The second click of a double one is never typed ahead.
export const chooseCell = (cell, mark, isRepeat = false) =>
  act((go) => {
    const { isAtEnd, isPuzzle, line, note, noted, shown } = scene();
    if (state.mode === "setup") return go({ stones: withStone(cell, mark) });
    if (isPuzzle || (line && note.is_own && shown <= noted + 1)) return attempt(go, noted, cell);
    if (!isAtEnd || !game.is_opponents_turn) return play(go, cell);
    if (!isRepeat) typedAhead.push(cell);
  });

// `link` is that of the game to which the opponent replied.
export const takeReply = (link, answer) =>
  act(async (go) => {
    if (JSON.stringify(link) !== JSON.stringify(linkOf(state)) || state.mode) return;
    await go({ moves: answer.link.moves }, { answer });
    if (typedAhead.length && scene().isAtEnd && !game.is_over) await play(go, typedAhead.shift());
  });

export const stepTo = (target) =>
  leaving((go) => {
    const { shown, least, visible } = scene();
    const count = Math.min(Math.max(target(shown), least), visible.moves.length);
    return go({ shown: count === game.moves.length && !state.mode ? "" : count });
  });

export const showMove = (count) => leaving((go) => go({ shown: count, at: "", line: "" }));

export const undo = () =>
  leaving(async (go) => {
    const { line, link, shown, visible } = scene();
    const answer = await ask("undo", { ...link, moves: visible.move_names.slice(0, shown).join(" ") });
    const undone = line ? "" : state.undone || state.moves;
    await go({ ...IN_PLAY, moves: answer.link.moves, undone }, { isNew: Boolean(line), answer });
  });

export const redo = () =>
  leaving((go) => {
    const count = game.moves.length + (game.own_side === null ? 1 : 2);
    const moves = state.undone.split(" ").slice(0, count).join(" ");
    return state.undone && go({ ...IN_PLAY, moves, undone: moves === state.undone ? "" : state.undone });
  });

export const toggle = (field) => leaving((go) => go({ [field]: state[field] ? "" : "1" }));

export const toggleReview = () =>
  leaving((go) => go({ ...IN_PLAY, undone: state.undone, mode: state.mode === "review" ? "" : "review" }, { isNew: true }));

export const showBetter = () =>
  leaving((go) => {
    const { note, noted } = scene();
    return note?.line && go({ at: noted, line: "better", shown: noted + 1 });
  });

export const leaveLine = () => leaving((go) => go({ at: "", line: "", shown: scene().noted + 1 }));

// The person's own, if they made any.
export const nextMistake = () =>
  leaving((go) => {
    const { noted, review } = scene();
    const marked = (review?.notes ?? []).flatMap((note, index) => (note.line ? [index] : []));
    const own = marked.filter((index) => review.notes[index].is_own);
    const chosen = own.length ? own : marked;
    return chosen.length && go({ at: "", line: "", shown: (chosen.find((index) => index > noted) ?? chosen[0]) + 1 });
  });

// From the position on the board, on the same side as before.
export const playOn = () =>
  leaving((go) => {
    const { attempt: tried, link, noted, visible } = scene();
    const moves = tried && !tried.is_right ? visible.move_names.slice(0, noted).join(" ") : link.moves;
    return go({ ...IN_PLAY, moves }, { isNew: true });
  });

export const showFirstScreen = () => leaving((go) => go({ mode: "new", at: "", line: "", shown: "" }, { isNew: true }));
export const backToGame = () => leaving((go) => go({ mode: "", stones: "" }));
export const startGame = (link) => leaving((go) => go({ ...BLANK, ...link }, { isNew: !game }));
export const choices = () => (game ? state : FACTS.choices);

// Its promise gives the error's text, if there is one.
export const open = (content) =>
  leaving((go) =>
    ask("open", { ...linkOf({ ...state, both: "" }), ...content })
      .then((link) => go({ ...BLANK, ...link }, { isNew: true }))
      .catch((error) => error.message),
  );

function rowsOf(visible, count) {
  const marks = Array(game.rows * game.cols).fill(".");
  visible.set_up.forEach((cells, side) => cells.forEach((cell) => (marks[cell] = "XO"[side])));
  visible.moves.slice(0, count).forEach((cell, index) => (marks[cell] = "XO"[(firstPly(visible) + index) % 2]));
  return Array.from({ length: game.rows }, (_, row) => marks.slice(row * game.cols, (row + 1) * game.cols).join("")).join("/");
}

export const beginSetUp = () =>
  leaving((go) => go({ ...IN_PLAY, mode: "setup", stones: rowsOf(scene().visible, scene().count) }, { isNew: true }));

export const clearSetUp = () => act((go) => go({ stones: state.stones.replace(/[XO]/g, ".") }));

export const finishSetUp = () =>
  act((go) => {
    const side = "XO"[state.stones.replace(/[^XO]/g, "").length % 2];
    return state.mode === "setup" && go({ ...IN_PLAY, position: state.stones, moves: "", side, x_name: "", o_name: "" });
  });

export const download = (name) =>
  act(async () => {
    const file = await ask(name, linkOf(state));
    const href = URL.createObjectURL(new Blob([file.content]));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
  });
