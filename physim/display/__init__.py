"""Pictures, films and figures. They are made from plain data, so the engine can use them."""
