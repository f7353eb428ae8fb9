"""A Gomocup engine that fills its column top down. Its arguments switch on quirks."""

import os
import sys
import time
from pathlib import Path

quirks, size, taken = sys.argv[1:], (0, 0), set()
if "usage" in quirks:
    print("usage: engine [--serve]", flush=True)
    time.sleep(600)
for name in (quirk.removeprefix("read:") for quirk in quirks if quirk.startswith("read:") or os.sep in quirk):
    Path(name).read_text()


def say(text):
    sys.stdout.write(text + ("\r" if "cr" in quirks else "\r\n"))
    sys.stdout.flush()


def move():
    say("MESSAGE thinking, 1,1\r\rDEBUG 2,2")
    if "error" in quirks:
        return say("ERROR out of ideas")
    if "quit" in quirks:
        print("no weights", file=sys.stderr)
        sys.exit(4)
    if "slow" in quirks:
        time.sleep(0.15)
    if "hang" in quirks:
        time.sleep(600)
    x, y = next((x, y) for x in range(size[0]) for y in range(size[-1]) if (x, y) not in taken)
    if "suggest" in quirks:
        say(f"SUGGEST {x},{y}")
        assert input().strip() == f"PLAY {x},{y}"
    taken.add((x, y))
    say(f"{x},{y}")
    if "deaf" in quirks:  # to the first word that comes, as a busy Rapfi is
        while sys.stdin.read(1) not in (" ", "\n", ""):
            pass


for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command in ("START", "RECTSTART") or (command == "RESTART" and "no-restart" not in quirks):
        size, taken = [int(side) for side in rest.split(",")] if rest else size, set()
        with Path("engine.log").open("a") as log:
            log.write(f"{command}\n")
        say("OK")
    elif command in ("BEGIN", "TURN", "BOARD"):
        stones = iter(lambda: input().strip(), "DONE") if command == "BOARD" else rest.split()
        taken.update(tuple(map(int, stone.split(",")[:2])) for stone in stones)
        move()
    elif command == "END":
        Path("ended.log").touch()
        break
    elif "frugal" in quirks and rest.startswith("max_memory"):
        time.sleep(0.3)
        say("ERROR Max memory too small, might exceeds memory limits")
    elif command != "INFO":
        say(f"ERROR Unknown command: {command}")
