// The graph of who stood better, and the note on the move that is shown.
import { showMove } from "actions.js";
import { $, pointIn, whenChanged } from "dom.js";
import { IS_LIVE } from "server.js";
import { add, draw } from "viewer.js";

const GRAPH = { width: 300, height: 60, margin: 5 };

const drawGraph = whenChanged((outlooks, marks, now, sideNames) => {
  const { width, height, margin } = GRAPH;
  const viewBox = `${-margin} ${-margin} ${width + 2 * margin} ${height + 2 * margin}`;
  $("#graph").replaceChildren();
  const svg = draw($("#graph"), "svg", { viewBox, role: "img", "aria-label": "Who stood better after each move" });
  const gap = width / Math.max(marks.length, 1);
  const x = (index) => gap * index;
  const y = (index) => height * (1 - outlooks[index].score);
  const points = outlooks.map((_, index) => `${x(index)} ${y(index)}`);
  draw(svg, "path", { class: "area", d: `M0 ${height / 2}L${points.join("L")}V${height / 2}z` });
  draw(svg, "path", { class: "axis", d: `M0 ${height / 2}h${width}` });
  draw(svg, "path", { class: "now", d: `M${x(now)} 0v${height}` });
  marks.forEach((_, index) => {
    const isProved = outlooks[index].is_proved && outlooks[index + 1].is_proved;
    draw(svg, "path", { class: isProved ? "proved" : "guessed", d: `M${points[index]}L${points[index + 1]}` });
  });
  marks.forEach((kind, index) => kind && draw(svg, "circle", { class: kind, cx: x(index + 1), cy: y(index + 1), r: 3.2 }));
  sideNames.forEach((name, side) => draw(svg, "text", { y: side ? height - 4 : 11 }, `${name} wins`));
  if (outlooks.some((outlook) => !outlook.is_proved)) add($("#graph"), "small", { textContent: "Dashes are guesses; the rest is proved." });
  svg.onclick = (event) => showMove(Math.max(Math.round(pointIn(svg, event).x / gap), 0));
});

function noteText({ attempt, isPuzzle, note }) {
  if (attempt) return attempt.text;
  if (!note) return "";
  return `${note.text} ${isPuzzle ? "Find a better move on the board." : note.better}`;
}

export function showReview(now, isReviewing) {
  const { attempt, line, note, noted, review, visible } = now;
  $("#review").hidden = $("#graph").hidden = !isReviewing;
  $("#summary").textContent = review?.summary ?? "Reviewing...";
  $("#note").textContent = noteText(now);
  $("#note").hidden = !note;
  $("#note").className = attempt?.is_right ? "better" : (note?.kind ?? "");
  $("#better").hidden = !note?.line || Boolean(line && !attempt);
  $("#leave-line").hidden = !line;
  $("#next-mistake").hidden = !review?.notes.some((other) => other.line);
  if (IS_LIVE) $("#retry").textContent = line && attempt?.is_right !== false ? "Play on from here" : "Try again from here";
  if (review) drawGraph(review.outlooks, review.notes.map((other) => other.line && other.kind), noted + 1, visible.side_names);
}
