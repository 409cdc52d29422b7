"""Three real engines behind one call: load a frame as a table, and run a query on it."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.String: "TEXT",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Engine:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, name, frame):
        columns = ", ".join(f"{quoted(c)} {TYPES[dtype]}" for c, dtype in frame.schema.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        if self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
                for row in frame.rows():
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            self.connection.from_arrow(frame.to_arrow()).create_view("incoming")
            self.connection.execute(f"INSERT INTO {quoted(name)} SELECT * FROM incoming")
        else:
            marks = ", ".join("?" * frame.width)
            self.connection.executemany(
                f"INSERT INTO {quoted(name)} VALUES ({marks})", frame.rows()
            )

    def run(self, query):
        cursor = self.connection.execute(query)
        names = [column[0] for column in cursor.description]
        return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))


@contextmanager
def postgres_server():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = installed[-1] if installed else shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL is not installed, so its SQL was not executed")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "karar", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        call("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="karar", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def engine(request):
    connect = {
        "duckdb": duckdb.connect,
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "postgres": postgres_server,
    }
    with connect[request.param]() as connection:
        yield Engine(request.param, connection)
