"""Runs a command with LETSREALTY_TEST_ENDPOINT set to a new moto server: with_moto.py COMMAND..."""

import logging
import os
import subprocess
import sys
import threading

try:
    from moto.dynamodb import responses
    from moto.server import create_backend_app
    from werkzeug.serving import make_server
except ImportError:
    sys.exit("moto is not installed for this Python: pip install 'moto[server]', or set PYTHON")

# DynamoDB lets TransactGetItems read 100 items. moto still has the former limit of 25.
responses.TRANSACTION_MAX_ITEMS = 100

logging.getLogger("werkzeug").setLevel(logging.ERROR)
# One request at a time: moto's conditional writes are not atomic across threads.
server = make_server("127.0.0.1", 0, create_backend_app("dynamodb"), threaded=False)
threading.Thread(target=server.serve_forever, daemon=True).start()
endpoint = f"http://127.0.0.1:{server.server_port}"
sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "LETSREALTY_TEST_ENDPOINT": endpoint}))
