"""Takes the samples of each built-in kind of experiment. `safetycase.kinds` holds their designs."""
