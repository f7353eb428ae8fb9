// The page's one state, which its address holds. Only `go` and the browser's history change it.
import { askOnce, IS_LIVE, keep } from "server.js";

// Every field is a text, and empty unless it is set.
const GAME_FIELDS = ["board", "position", "moves", "opponent", "side", "x_name", "o_name"];
const VIEW_FIELDS = [
  "mode", // play if it is empty; or "new" for the first screen, "review" or "setup"
  "shown", // how many moves are on the board; empty for all, or in a review for the decisive move
  "both", // set while the person also moves for the opponent
  "analysis", // set while values are shown
  "undone", // all the moves of the game from before an undo
  "at", // in a review: the index of the marked move at which a line branches off
  "line", // that line: "better" for the review's own, or a cell that the person tries
  "stones", // in a set-up: the rows
];
const FIELDS = [...GAME_FIELDS, ...VIEW_FIELDS];
export const BLANK = Object.fromEntries(FIELDS.map((field) => [field, ""]));

export let state = BLANK;
export let game = null; // what the server says of the state's game
export let problem = ""; // why the last action failed
let onChange;
let queue = Promise.resolve();
let visit = 0; // counts the moves through the browser's history, which make waiting actions void

export function linkOf(from) {
  const link = Object.fromEntries(GAME_FIELDS.map((field) => [field, from[field]]));
  return from.both ? { ...link, opponent: "human" } : link;
}

function addressOf(from) {
  const fields = new URLSearchParams(FIELDS.filter((field) => from[field]).map((field) => [field, from[field]]));
  return `#${fields}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

export function report(error) {
  problem = error.message;
  onChange();
}

// Actions wait their turn, so each sees what those before it did. One is given a function like `go`.
export function act(action) {
  const asked = visit;
  const goUnlessVoid = (changes, options) => go(changes, asked, options);
  queue = queue.then(() => asked === visit && action(goUnlessVoid)).catch(report);
  return queue;
}

// `isNew` leaves the state before it behind the browser's Back button. `answer` is the new game, if that is known.
async function go(changes, asked, { isNew = false, answer, isFromAddress = false } = {}) {
  const next = { ...state, ...Object.fromEntries(Object.entries(changes).map(([field, value]) => [field, `${value}`])) };
  if (answer) keep("game", linkOf(next), answer);
  const found = next.board || !IS_LIVE ? await askOnce("game", linkOf(next)) : null;
  if (asked !== visit) return;
  const { board, position, moves } = found?.link ?? next; // as the server writes them
  [state, game, problem] = [{ ...next, board, position, moves }, found, ""];
  if (found) keep("game", linkOf(state), found);
  if (!isFromAddress) history[isNew ? "pushState" : "replaceState"](null, "", addressOf(state));
  onChange();
}

function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const found = Object.fromEntries(FIELDS.map((field) => [field, fields.get(field) ?? ""]));
  visit += 1;
  act((goTo) =>
    goTo(IS_LIVE ? found : { ...found, mode: "review" }, { isFromAddress: true }).catch((error) => {
      [state, game] = [BLANK, null];
      throw error;
    }),
  );
}

export function start(listener) {
  onChange = listener;
  addEventListener("popstate", followAddress);
  followAddress();
}
