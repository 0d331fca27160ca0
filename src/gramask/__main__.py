"""`python -m gramask`."""

from gramask.cli import main

main()
