"""`python -m gateway.worker LANE`: a job a line on stdin, an answer a line on stdout, until the gateway goes."""

import json
import os
import sys
import threading
import warnings

from gateway import wire
from gateway.worker import offline
from gateway.worker.jobs import perform


def serve(lane: str) -> None:
    answers, writing = open(os.dup(1), "wb"), threading.Lock()  # noqa: SIM115 - held until exit
    os.dup2(2, 1)  # libraries print
    os.nice(5)  # orders come first
    warnings.simplefilter("ignore")
    if wire.is_offline():
        offline.enforce()
        offline.enforce_in_curl()

    def answer(line: bytes) -> None:
        reply = perform(lane, *json.loads(line))
        with writing:
            answers.write(reply + b"\n")
            answers.flush()

    for line in sys.stdin.buffer:
        threading.Thread(target=answer, args=(line,), daemon=True).start()
    os._exit(0)


serve(sys.argv[1])
