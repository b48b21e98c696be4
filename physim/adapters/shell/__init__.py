"""What an agent with a shell is handed."""
