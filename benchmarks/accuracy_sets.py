"""Make a set of positions for the audit's accuracy, with the value of every move that the solver can prove.

    python -m benchmarks.accuracy_sets connect4 mnk/analysis/accuracy_sets/6x7x4-gravity-v2.json.gz

Accuracies can be compared only on one set, so a shipped file is never changed: a new one gets the next version.
"""

import argparse
import gzip
import json
from pathlib import Path

from mnk.analysis import fixed_sets
from mnk.analysis.fixed_sets import LETTERS
from mnk.analysis.judge import Judge
from mnk.rules.board import as_board


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", type=as_board)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    judge, rows = Judge(options.board), []
    for position in fixed_sets._label_accuracy_set(options.board, fixed_sets.ACCURACY_POSITIONS):
        state, nodes = position.state, fixed_sets.question_nodes(judge)
        judge.learn(state, position.value, position.move_values)
        letters = "".join(LETTERS[judge.move_value(state, move, nodes)] for move in state.legal_moves)
        rows.append([position.line, LETTERS[position.value], letters])
    with options.out.open("xb") as file:
        file.write(gzip.compress(json.dumps(rows, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main()
