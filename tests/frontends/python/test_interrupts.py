import subprocess
import sys

from support import hard

SCRIPT = f"""
import os, signal, threading, time
import lpcheck

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
program = lpcheck.parse({hard.PROGRAM!r})
try:
    lpcheck.query(program, {hard.CROWDED!r})
except KeyboardInterrupt:
    while time.process_time() < 30 and busy():
        pass
    print("interrupted", busy(), lpcheck.query(program, "x0 > 1").status)
"""
BUSY = """
import time

def busy():
    before = time.process_time()
    time.sleep(0.2)
    return time.process_time() - before > 0.01
"""


def test_ctrl_c_stops_z3_and_leaves_the_library_usable():
    done = subprocess.run([sys.executable, "-c", BUSY + SCRIPT], capture_output=True, text=True, timeout=120)
    assert done.stdout == "interrupted False pass\n", done.stderr
