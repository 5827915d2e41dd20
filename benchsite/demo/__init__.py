"""`benchsite demo`: an example project that is measured by replaying real models' answers."""
