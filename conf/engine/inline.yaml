# One core and no Ray, with the same counts.
kind: inline
