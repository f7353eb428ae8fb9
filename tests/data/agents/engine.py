"""A Gomocup engine that fills its column top down. Its arguments switch on quirks."""

import sys
import time
from pathlib import Path

quirks, size, taken = sys.argv[1:], 0, set()


def say(text):
    sys.stdout.write(text + ("\r" if "cr" in quirks else "\r\n"))
    sys.stdout.flush()


def move():
    say("MESSAGE thinking, 1,1\r\rDEBUG 2,2")
    if "error" in quirks:
        return say("ERROR out of ideas")
    if "quit" in quirks:
        sys.exit(4)
    if "hang" in quirks:
        time.sleep(600)
    x, y = next((x, y) for x in range(size) for y in range(size) if (x, y) not in taken)
    if "suggest" in quirks:
        say(f"SUGGEST {x},{y}")
        assert input().strip() == f"PLAY {x},{y}"
    taken.add((x, y))
    return say(f"{x},{y}")


for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command == "START" or (command == "RESTART" and "no-restart" not in quirks):
        size, taken = int(rest or size), set()
        with Path("engine.log").open("a") as log:
            log.write(f"{command}\n")
        say("OK")
    elif command in ("BEGIN", "TURN", "BOARD"):
        stones = iter(lambda: input().strip(), "DONE") if command == "BOARD" else rest.split()
        taken.update(tuple(map(int, stone.split(",")[:2])) for stone in stones)
        move()
    elif command == "END":
        break
    elif command != "INFO":
        say("UNKNOWN command")
