// The analysis: a value on every move, filled in as the server's search deepens.
import { layer } from "board.js";
import { $ } from "dom.js";
import { add, centreOf, draw } from "viewer.js";

const LISTED_VALUES = 7;
const VALUE_KINDS = { 1: "wins", 0: "draws", "-1": "loses", null: "guess" };
const BADGE_SIZES = { stones: [9.4, 5.6], discs: [7, 3.8], marks: [6, 3.4] };

function shortValue({ value, moves, is_exact, guess }) {
  if (value === null) return `${Math.round(100 * guess)}?`;
  if (value === 0) return "=";
  return `${value > 0 ? "W" : "L"}${moves && !is_exact ? "≤" : ""}${moves ?? ""}`;
}

function drawBadge(parent, game, move, best) {
  const kind = VALUE_KINDS[move.value];
  const badge = draw(parent, "g", { class: `${kind}${move.text === best.text ? " best" : ""}`, ...centreOf(game, move.cell) });
  const [width, height] = BADGE_SIZES[game.look];
  draw(badge, "title", {}, `${move.name}: ${move.text}`);
  draw(badge, "rect", { x: -width / 2, y: -height / 2, width, height, rx: 0.8 });
  draw(badge, "text", {}, shortValue(move));
  if (move.value === null) badge.style.opacity = Math.max(1 - 3 * (best.guess - move.guess), 0.4);
}

function titleOf(values, sideName) {
  if (!values) return "Thinking...";
  if (!values.moves.length) return "The game is over.";
  return `The best moves for ${sideName}${values.is_done ? "" : ", so far"}. A number counts the winner's moves.`;
}

export function showValues({ visible, toMove }, isAnalysing, values) {
  const badges = layer("values");
  const moves = values?.moves ?? [];
  $("#values").hidden = !isAnalysing;
  $("#values-title").textContent = titleOf(values, visible.side_names[toMove]);
  $("#best-line").textContent = values?.line ?? "";
  $("#values ol").replaceChildren();
  for (const move of moves) drawBadge(badges, visible, move, moves[0]);
  for (const move of moves.slice(0, LISTED_VALUES)) {
    const item = add($("#values ol"), "li", { className: VALUE_KINDS[move.value] });
    add(item, "b", { textContent: move.name });
    item.append(` ${move.text}`);
  }
}
