// The graph of who stood better, the note on the move that is shown, and its better line.
const MARKS = { mistake: "??", losing: "?", doubtful: "?!" };
const GRAPH = { width: 300, height: 80, margin: 5 };

function drawGraph({ outlooks, notes }) {
  const { width, height, margin } = GRAPH;
  const viewBox = `${-margin} ${-margin} ${width + 2 * margin} ${height + 2 * margin}`;
  $("#graph").replaceChildren();
  const svg = draw($("#graph"), "svg", { viewBox, role: "img", "aria-label": "Who stood better after each move" });
  const gap = width / Math.max(notes.length, 1);
  const x = (index) => gap * index;
  const y = (index) => height * (1 - outlooks[index].score);
  const points = outlooks.map((_, index) => `${x(index)} ${y(index)}`);

  draw(svg, "path", { class: "area", d: `M0 ${height / 2}L${points.join("L")}V${height / 2}z` });
  draw(svg, "path", { class: "axis", d: `M0 ${height / 2}h${width}` });
  draw(svg, "path", { class: "now", d: `M${x(view.line ? view.branch : view.shown)} 0v${height}` });
  notes.forEach((_, index) => {
    const isProved = outlooks[index].is_proved && outlooks[index + 1].is_proved;
    draw(svg, "path", { class: isProved ? "proved" : "guessed", d: `M${points[index]}L${points[index + 1]}` });
  });
  notes.forEach(({ kind }, index) => {
    if (kind in MARKS) draw(svg, "circle", { class: kind, cx: x(index + 1), cy: y(index + 1), r: 3.2 });
  });
  view.game.side_names.forEach((name, side) => draw(svg, "text", { y: side ? height - 4 : 11 }, `${name} wins`));
  if (outlooks.some((outlook) => !outlook.is_proved)) add($("#graph"), "small", { textContent: "Dashes are guesses; the rest is proved." });

  svg.onclick = ({ clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    setGame(view.game, Math.round(point.x / gap));
  };
}

// The number of the move whose note is shown, from 1.
const notedMove = () => (view.line ? view.branch + 1 : view.shown);
const markedMoves = () => view.review.notes.flatMap((note, index) => (note.kind in MARKS ? [index + 1] : []));

function showReview() {
  $("#review").hidden = !view.review;
  if (!view.review) return;
  drawGraph(view.review);
  const index = notedMove() - 1;
  const note = view.review.notes[index];
  const title = `${firstPly(view.game) + index + 1}. ${view.game.move_names[index]}`;
  $("#note").textContent = note ? `${title}: ${note.text}` : `Moves that are marked: ${markedMoves().length}.`;
  $("#note").className = note?.kind ?? "";
  $("#better").hidden = !note?.line || Boolean(view.line);
  $("#leave-line").hidden = !view.line;
  $("#next-mistake").hidden = !markedMoves().length;
}
afterStep.push(showReview);

$("#better").onclick = () => {
  view.branch = view.shown - 1;
  view.line = view.review.notes[view.branch].line;
  view.shown = view.branch;
  redraw(view.branch + 1);
  $("#leave-line").focus();
};
$("#leave-line").onclick = () => {
  setGame(view.game, notedMove());
  $("#better").focus();
};
$("#next-mistake").onclick = () => {
  const marked = markedMoves();
  setGame(view.game, marked.find((number) => number > notedMove()) ?? marked[0]);
};
