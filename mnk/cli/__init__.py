"""The commands mnk-audit, mnk-engine and mnk-solve."""
