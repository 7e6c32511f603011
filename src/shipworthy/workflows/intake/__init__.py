"""From production to the case set: import, review, promote."""
