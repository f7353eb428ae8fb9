"""Tic-tac-toe in a window, against the minimax of the tictactoe.py beside this file, or else of mnk/tictactoe.py."""

import sys

from mnk.play.classic import main

if __name__ == "__main__":
    sys.exit(main())
