"""Ways of reaching an application. A judge is a target too."""
