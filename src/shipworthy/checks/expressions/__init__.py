"""The language of `rule`: what it offers, how it is validated, and how it is evaluated."""
