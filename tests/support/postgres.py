"""A PostgreSQL server of the tests' own, from the system's binaries."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class PostgresServer:
    def __init__(self, *, durable=False):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        how = "install PostgreSQL's server (apt install postgresql, brew install postgresql)"
        self.bin = program("initdb", also=debian, how=how).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="sayso-postgres-"))
        self.port = free_port()
        self._names = itertools.count()
        self._durable = durable
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self.folder, self._user)

    def __enter__(self):
        self._run("initdb", "--auth=trust", "--username=sayso", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    def crash(self):
        """Stop with no checkpoint, so that the next start is a recovery."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database):
        return f"postgresql://sayso@127.0.0.1:{self.port}/{database}"

    def create_database(self, template="template1"):
        name = f"test_{next(self._names)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def execute(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(sql)

    def _run(self, name, *arguments):
        command = [self.bin / name, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)
