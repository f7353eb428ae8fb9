"""Plan, schedule and drive a run. It tells of its progress through a listener, and prints nothing."""
