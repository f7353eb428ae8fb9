"""mnk-grade: from a course system's export to the gradebook, over the tasks of a sweep and the audit."""
