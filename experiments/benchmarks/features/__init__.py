"""Every feature at three sizes, from Python and from the command, beside a plain program."""
