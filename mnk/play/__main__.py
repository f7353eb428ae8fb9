import sys

from mnk.play.cli import main

sys.exit(main())
