// What is on show, worked out from the state and from the server's answers.
import { IS_LIVE, known } from "server.js";
import { game, linkOf, state } from "state.js";
import { firstPly } from "viewer.js";

function withLine(line, at) {
  const moves = [...game.moves.slice(0, at), ...line.moves];
  return { ...game, moves, move_names: [...game.move_names.slice(0, at), ...line.move_names], winning: line.winning, forbidden: [] };
}

function withStones(rows) {
  const marks = [...rows.replaceAll("/", "")];
  const set_up = ["X", "O"].map((mark) => marks.flatMap((found, cell) => (found === mark ? [cell] : [])));
  return { ...game, set_up, moves: [], move_names: [], winning: [], forbidden: [] };
}

export const attemptLink = (at, cell) => ({ ...linkOf(state), at: `${at}`, cell: `${cell}` });
export const isAttempt = () => state.mode === "review" && /^\d+$/.test(state.line);

export function scene() {
  const review = state.mode === "review" ? known("review", linkOf(state)) : undefined;
  const at = Number(state.at);
  const attempt = isAttempt() ? known("attempt", attemptLink(at, state.line)) : undefined;
  const line = review?.notes[at] && (state.line === "better" ? review.notes[at].line : attempt?.line);
  let visible = line ? withLine(line, at) : game;
  if (state.mode === "setup") visible = withStones(state.stones);

  const usual = (review?.decisive ?? Infinity) + 1;
  const least = line ? at : 0;
  const shown = Math.min(Math.max(/^\d+$/.test(state.shown) ? Number(state.shown) : usual, least), visible.moves.length);
  const noted = line ? at : shown - 1; // the index of the move whose note is shown
  const note = review?.notes[noted];
  // The person's own marked move is shown as a cross, so that they can make a better one in its place.
  const isPuzzle = IS_LIVE && !line && Boolean(note?.line && note.is_own);
  const count = isPuzzle ? shown - 1 : shown; // of the stones on the board
  return {
    review,
    attempt,
    line,
    visible,
    shown,
    least,
    noted,
    note,
    isPuzzle,
    count,
    isAtEnd: !line && count === game.moves.length,
    toMove: (firstPly(visible) + count) % 2,
    link: { ...linkOf(state), moves: visible.move_names.slice(0, count).join(" ") }, // of the position on the board
  };
}
