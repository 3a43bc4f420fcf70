"""Settings shared by every test."""

import os
import signal

from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
# A shell's background jobs inherit an ignored SIGINT, under which the test of Ctrl-C never ends.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
