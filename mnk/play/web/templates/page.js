// The page: after every change it asks the server for what the state needs, and shows the scene.
import { choices, takeReply } from "actions.js";
import { cursor, moveCursor, showBoard, showMoves } from "board.js";
import { picksColumns, tieControls } from "controls.js";
import { $, say, whenChanged } from "dom.js";
import { showReview } from "review.js";
import { attemptLink, isAttempt, scene } from "scene.js";
import { IS_LIVE, keep, known, watch } from "server.js";
import { act, game, linkOf, problem, report, start, state } from "state.js";
import { showValues } from "values.js";
import { add, firstPly } from "viewer.js";

const LEAST_THINKING = 450; // milliseconds, so that the person's own move lands first
let hinted = ""; // the link of the position for which a hint was asked, as text

function follow(name, link) {
  const onAnswer = (answer) => keep(name, link, answer) && show();
  watch(name, link, onAnswer, report);
  return link ? known(name, link) : undefined;
}

function followOpponent(link) {
  const earliest = Date.now() + LEAST_THINKING;
  watch("reply", link, (answer) => setTimeout(() => takeReply(link, answer), earliest - Date.now()), report);
}

const fillFirstScreen = whenChanged(({ board, side, opponent }, isShown) => {
  const { elements } = $("#start");
  const isNamed = [...elements.board].some((choice) => choice.value === board);
  elements.board.value = isNamed ? board : "";
  elements.other.value = isNamed ? "" : board;
  elements.side.value = side || "X";
  elements.opponent.value = opponent || "human";
  if (isShown) $("#start .main").focus({ preventScroll: true });
});

function showFirstScreen(isShown) {
  $("#start").hidden = !isShown;
  $("#resume").hidden = !game;
  say($("#start .message"), isShown ? problem : "", isShown && Boolean(problem));
  fillFirstScreen(choices(), isShown);
}

function statusOf({ attempt, count, isAtEnd, isPuzzle, line, toMove }) {
  if (state.mode === "setup") return "Set up a position";
  if (isPuzzle) return `Find a better move for ${game.side_names[toMove]}`;
  if (line) return attempt ? "Your try" : "A better line";
  if (isAtEnd) return game.status;
  return count ? `After move ${firstPly(game) + count}` : "At the start";
}

const showPlayers = whenChanged((players, sideNames, look) => {
  $("#players").replaceChildren();
  players.forEach((player, side) => {
    add($("#players"), "span", { className: `${look}-${"XO"[side]}`, textContent: `${sideNames[side]}: ${player}` });
  });
  document.querySelectorAll("#editor span").forEach((label, side) => (label.textContent = sideNames[side]));
});

function showButtons({ shown }) {
  $("#editor").hidden = state.mode !== "setup";
  $("#undo").disabled = !shown;
  $("#redo").disabled = !state.undone;
  $("#ask-review").disabled = !game.moves.length;
  $("#ask-review").classList.toggle("main", game.is_over);
  $("#ask-review").setAttribute("aria-pressed", state.mode === "review");
  $("#analyse").setAttribute("aria-pressed", Boolean(state.analysis));
  $("#both").setAttribute("aria-pressed", Boolean(state.both));
  $("#both").hidden = game.own_side === null && !state.both;
}

function show() {
  const hasTable = Boolean(game) && state.mode !== "new";
  const isReviewing = hasTable && state.mode === "review";
  const now = hasTable ? scene() : null;
  const hasPosition = hasTable && state.mode !== "setup";
  const isAnalysing = hasPosition && Boolean(state.analysis);
  const isWaiting = hasTable && !state.mode && game.is_opponents_turn;
  const wantsHint = hasPosition && hinted === JSON.stringify(now.link);

  followOpponent(isWaiting ? linkOf(state) : null);
  follow("review", isReviewing ? linkOf(state) : null);
  follow("attempt", now?.review?.is_done && isAttempt() && !now.attempt ? attemptLink(state.at, state.line) : null);
  const values = follow("values", isAnalysing && !(isWaiting && now.isAtEnd) ? now.link : null);
  const hint = follow("hint", wantsHint ? now.link : null);
  if (!wantsHint) hinted = "";

  if (IS_LIVE) showFirstScreen(!hasTable);
  $("#table").hidden = !hasTable;
  if (!hasTable) return;
  $("#table").classList.toggle("reviewing", isReviewing);
  $("#status").textContent = statusOf(now);
  $("#goal").textContent = game.goal;
  const error = problem || game.fault;
  say($("#message"), error || hint?.text || (wantsHint ? "Thinking..." : ""), Boolean(error));
  showPlayers(game.players, game.side_names, game.look);
  showBoard(now, hint);
  showMoves(now);
  showValues(now, isAnalysing, values);
  showReview(now, isReviewing);
  moveCursor(cursor, picksColumns());
  if (IS_LIVE) showButtons(now);
}

const askHint = () =>
  act((go) => {
    hinted = JSON.stringify(scene().link);
    return go({});
  });

tieControls(askHint);
start(show);
