"""Both environments in other people's harnesses. Each adapter needs an extra of its own."""
