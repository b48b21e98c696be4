"""What a preset file may say, and the world that it gives for a secret."""
