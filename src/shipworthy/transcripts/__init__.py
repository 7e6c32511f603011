"""Private storage: prompts, answers, explanations and whatever the application prints."""
