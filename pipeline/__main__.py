import sys

from pipeline.commands.sweep import main

sys.exit(main())
