"""`python -m physim` is the `physim` command."""

from physim.cli.main import main

main()
