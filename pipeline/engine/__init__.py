"""Where tasks run. It knows nothing of games. Only `ray_driver` imports Ray."""
