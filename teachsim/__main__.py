"""``python -m teachsim``."""

from teachsim.cli.app import main

if __name__ == "__main__":
    main()
