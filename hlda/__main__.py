"""`python -m hlda`."""

import sys

from hlda.cli import main

if __name__ == "__main__":
    sys.exit(main())
