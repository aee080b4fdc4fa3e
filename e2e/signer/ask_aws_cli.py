"""Runs the AWS CLI's own code once for each line of stdin, without paying for its start-up each time.

A line is {"args": [...], "env": [...]}; the answer is a line {"stdout": ..., "stderr": ...}. Each run has a driver and
a session of its own. HOME must be the same in all of them, as the AWS CLI reads it on import.
"""

import contextlib
import functools
import io
import json
import os
import sys

import awscli.clidriver
import botocore.hooks
import botocore.session

# Two costs that have nothing to do with credentials: parsing the service models, and checking each plugin's signature.
botocore.session.create_loader = functools.cache(botocore.session.create_loader)
botocore.hooks.accepts_kwargs = lambda _: True


def run(args):
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            awscli.clidriver.create_clidriver(args).main(args)
        except (Exception, SystemExit) as refusal:  # noqa: BLE001 - The real program ends on these too.
            print(refusal, file=stderr)
    return {"stdout": stdout.buffer.getvalue().decode(), "stderr": stderr.buffer.getvalue().decode()}


def main():
    data_path = os.environ["AWS_DATA_PATH"]  # Importing awscli sets it.
    for line in sys.stdin:
        request = json.loads(line)
        os.environ.clear()
        os.environ.update((pair.split("=", 1) for pair in request["env"]), AWS_DATA_PATH=data_path)
        print(json.dumps(run(request["args"])), flush=True)


main()
