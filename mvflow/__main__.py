import sys

from mvflow.cli import main

sys.exit(main())
