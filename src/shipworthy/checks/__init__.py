"""What is measured on one reply. One module for each family."""
