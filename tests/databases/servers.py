"""Scratch servers from Debian's packages. Each listens on loopback and keeps nothing."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pymysql

_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root
_START_SECONDS = 60


def program(name):
    folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"], "/usr/sbin"]))
    assert path, f"{name} is not installed; run make test-databases"
    return path


@contextmanager
def postgres():
    """Yields the URL of its superuser."""
    port, password = _free_port(), secrets.token_hex(8)
    url = f"postgresql://postgres:{password}@127.0.0.1:{port}/postgres"
    with _folder() as folder:
        (folder / "password").write_text(password)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        _run([program("initdb"), *options, "--encoding=UTF8", "--locale=C.UTF-8", "data"], folder)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-F"]
        command += ["--unix_socket_directories=", "--shared_buffers=32MB", "--jit=off"]
        with _serving(command, folder, signal.SIGINT, lambda: psycopg.connect(url)):
            yield url


@contextmanager
def mariadb():
    """Yields the URL of a user with all privileges."""
    port, password = _free_port(), secrets.token_hex(8)
    login = {"host": "127.0.0.1", "port": port, "user": "tester", "password": password}
    with _folder() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        _run([program("mariadb-install-db"), *common, "--skip-test-db"], folder)
        (folder / "init.sql").write_text(
            f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{password}' WITH GRANT OPTION;"
        )
        command = [program("mariadbd"), *common, "--bind-address=127.0.0.1", f"--port={port}"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/init.sql"]
        command += ["--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0"]
        command += ["--character-set-server=utf8mb4", "--skip-name-resolve"]
        with _serving(command, folder, signal.SIGTERM, lambda: pymysql.connect(**login)):
            yield f"mysql://tester:{password}@127.0.0.1:{port}/"


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="gramask-database-") as name:
        if _USER:
            shutil.chown(name, _USER)
        yield Path(name)


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, user=_USER, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def _serving(command, folder, stop, connect):
    log = folder / "log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, user=_USER, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(connect):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop)
        server.wait()


def _answers(connect):
    try:
        connect().close()
    except (psycopg.OperationalError, pymysql.OperationalError):
        return False
    return True
