#!/usr/bin/env python3
from doubleread.cli import main

if __name__ == "__main__":
    main()
