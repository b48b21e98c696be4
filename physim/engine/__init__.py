"""The rule compiler, ports, worlds and states. It knows no family by name."""
