#!/usr/bin/env python
"""The `tileattack` command, with Django's own commands beside it."""

import sys

from tileattack import cli

if __name__ == "__main__":
    ours = {*cli.SITE_COMMANDS, *cli.FILE_COMMANDS, *cli.PRODUCTION_COMMANDS, "manage", "--help", "--version"}
    if sys.argv[1:] and sys.argv[1] not in ours:
        sys.argv.insert(1, "manage")
    cli.main()
