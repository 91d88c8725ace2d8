"""`python -m engine.install`. Any Python can read this file, so that an old one is told so."""

import sys

OLDEST, NEWEST = (3, 11), (3, 14)

if not OLDEST <= sys.version_info[:2] <= NEWEST:
    sys.exit(
        "Synthscope needs Python {}.{} to {}.{}, and this is {}.{}. Nothing was installed. Get one "
        "from https://www.python.org and name it, as in `make setup PYTHON=python3.13`, or on "
        "Windows `py -3.13 -m engine.install`.".format(*(OLDEST + NEWEST + sys.version_info[:2]))
    )

from engine.install.steps import main  # noqa: E402

sys.exit(main(sys.argv[1:], (OLDEST, NEWEST)))
