// Turns each sample game, which is plain text without scripts, into a board to step through.
for (const replay of document.querySelectorAll(".replay")) {
  const numbers = (text) => (text ? text.split(",").map(Number) : []);
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const moves = numbers(replay.dataset.moves);
  const line = numbers(replay.dataset.line);
  const { rows, cols } = replay.dataset;
  replay.querySelector("pre").remove();
  const grid = add(replay, "div", { className: "grid" });
  grid.style.gridTemplateColumns = `repeat(${cols}, auto)`;
  grid.style.fontSize = `${Math.min(20, Math.max(8, 160 / cols))}px`;
  const cells = Array.from({ length: rows * cols }, () => add(grid, "span", {}));
  let shown = moves.length;
  const show = (count) => {
    shown = Math.min(Math.max(count, 0), moves.length);
    moves.forEach((cell, ply) => {
      const mark = ply < shown ? "XO"[ply % 2] : "";
      const isWinning = shown === moves.length && line.includes(cell);
      cells[cell].textContent = mark;
      cells[cell].className = `${mark} ${isWinning ? "line" : ply === shown - 1 ? "last" : ""}`;
    });
    counter.textContent = ` move ${shown} of ${moves.length}`;
  };
  add(replay, "button", { textContent: "Start", onclick: () => show(0) });
  add(replay, "button", { textContent: "Back", onclick: () => show(shown - 1) });
  add(replay, "button", { textContent: "Next", onclick: () => show(shown + 1) });
  const counter = add(replay, "output", {});
  show(shown);
}
