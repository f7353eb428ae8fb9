// The analysis mode: a value on every move, filled in as the server's search deepens.
const LISTED_VALUES = 7;
const VALUE_KINDS = { 1: "wins", 0: "draws", "-1": "loses", null: "guess" };
const isAnalysing = () => $("#analyse").ariaPressed === "true";

function shortValue({ value, moves, is_exact, guess }) {
  if (value === null) return `${Math.round(100 * guess)}?`;
  if (value === 0) return "=";
  return `${value > 0 ? "W" : "L"}${moves && !is_exact ? "≤" : ""}${moves ?? ""}`;
}

function showValues({ moves, is_done }) {
  const { game } = view;
  $(".values")?.remove();
  const layer = draw(view.board.svg, "g", { class: "values" });
  const list = $("#values ol");
  list.replaceChildren();
  moves.forEach((move, rank) => {
    const kind = VALUE_KINDS[move.value];
    const isBest = move.text === moves[0].text;
    const badge = draw(layer, "g", { class: `${kind}${isBest ? " best" : ""}`, ...centreOf(game, move.cell) });
    draw(badge, "title", {}, `${move.name}: ${move.text}`);
    const [width, height] = { stones: [9.4, 5.6], discs: [7, 3.8], marks: [6, 3.4] }[game.look];
    draw(badge, "rect", { x: -width / 2, y: -height / 2, width, height, rx: 0.8 });
    draw(badge, "text", {}, shortValue(move));
    if (move.value === null) badge.style.opacity = Math.max(1 - 3 * (moves[0].guess - move.guess), 0.4);
    if (rank >= LISTED_VALUES) return;
    const item = add(list, "li", { className: kind });
    add(item, "b", { textContent: move.name });
    item.append(` ${move.text}`);
  });
  const title = moves.length ? `The best moves for ${game.side_names[sideToMove()]}` : "The game is over";
  $("#values p").textContent = is_done ? `${title}.` : `${title}, so far...`;
}

async function followValues() {
  pending.values?.abort();
  $(".values")?.remove();
  $("#values").hidden = !isAnalysing();
  $("#values p").textContent = "Thinking...";
  $("#values ol").replaceChildren();
  if (!isAnalysing() || (isAtEnd() && view.game.is_opponents_turn)) return;
  const link = linkUpTo(view.shown);
  let values;
  do {
    values = await ask("values", "values", link);
    if (values) showValues(values);
  } while (values && !values.is_done);
}
afterStep.push(followValues);

$("#analyse").onclick = () => {
  $("#analyse").ariaPressed = !isAnalysing();
  followValues();
};
