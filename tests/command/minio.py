"""A real S3 server on loopback."""

import contextlib
import http.client
import os
import secrets
import socket
import subprocess
import time


class Minio:
    """Serves `folder`, with the bucket `bucket`, inside a `with` block."""

    def __init__(self, folder):
        self.folder = folder
        self.bucket = folder / "bucket"
        self.bucket.mkdir(parents=True)
        self.key, self.secret = secrets.token_hex(10), secrets.token_hex(20)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{self.address}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def variables(self, url):
        """For a client that reaches it at `url`."""
        keys = {"AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret, "AWS_SESSION_TOKEN": ""}
        return keys | {"AWS_ENDPOINT_URL": url, "AWS_ENDPOINT_URL_S3": "", "no_proxy": "127.0.0.1"}

    def objects(self):
        return sorted(str(path.parent.relative_to(self.bucket)) for path in self.bucket.rglob("xl.meta"))

    def start(self):
        variables = {"MINIO_ROOT_USER": self.key, "MINIO_ROOT_PASSWORD": self.secret, "HOME": str(self.folder)}
        variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}
        command = ["minio", "server", "--quiet", "--address", self.address, self.folder]
        self._process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + 90
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError("MinIO did not start")
            time.sleep(0.05)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _is_ready(self):
        with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        return False
