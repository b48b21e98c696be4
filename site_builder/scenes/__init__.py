"""The engine runs behind the pages about worlds, and the pictures drawn from them."""
