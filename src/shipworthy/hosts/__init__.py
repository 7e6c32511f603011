"""Git, CI hosts and signatures."""
