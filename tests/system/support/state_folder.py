"""Looks into a stopped daemon's state folder, and tampers with it."""

import contextlib
import sqlite3


def files(daemon):
    return {path.name: path.read_bytes() for path in daemon.state.iterdir()}


def edit(daemon, sql):
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db")) as db, db:
        return db.execute(sql).fetchall()
