"""Where tasks are played. Only `ray_driver` imports Ray."""
