"""What the browser needs to run a world, and to examine a visitor on it."""
