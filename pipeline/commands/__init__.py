"""The commands mnk-sweep, mnk-report and mnk-replay."""
