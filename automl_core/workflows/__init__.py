"""What each command does, as short sequences of calls. Python's methods call these too."""
