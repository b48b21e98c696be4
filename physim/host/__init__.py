"""What the machine offers: files, caches, processors, a terminal and optional packages."""
