"""How the local server is set up: its configuration, its first password and its Java options."""

import hashlib
import secrets
from pathlib import Path

import psutil

HOST = "127.0.0.1"
USERNAME = "neo4j"
HASH_ROUNDS = 1024  # the number that Neo4j itself uses


def configuration(port: int) -> dict[str, str]:
    """The settings of `neo4j.conf`: loopback only, Bolt only, and no reports to anyone."""
    return {
        "server.default_listen_address": HOST,
        "server.bolt.listen_address": f"{HOST}:{port}",
        "server.bolt.advertised_address": f"{HOST}:{port}",
        "server.http.enabled": "false",
        "server.https.enabled": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.bolt.telemetry.enabled": "false",
        "dbms.fleet_manager.enabled": "false",
        "server.fleet_discovery.enabled": "false",  # it would broadcast on the local network
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "server.memory.pagecache.size": f"{_page_cache_megabytes()}m",
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
    }


def first_user(password: str) -> str:
    """The text of `auth.ini`, as `neo4j-admin dbms set-initial-password` writes it.

    That tool takes the password as an argument, which every user of the machine could see.
    """
    salt = secrets.token_bytes(32)
    digest = salt + password.encode()
    for _ in range(HASH_ROUNDS):
        digest = hashlib.sha256(digest).digest()
    return f"{USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{HASH_ROUNDS}:\n"


def java_options() -> list[str]:
    opened = ("java.nio", "java.io", "sun.nio.ch")
    return [
        "-XX:MaxRAMPercentage=25",
        "-XX:+UseParallelGC",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:-BytecodeVerificationRemote",  # a quicker start: the jars' checksums vouch for them
        "-XX:+ExitOnOutOfMemoryError",
        "--enable-native-access=ALL-UNNAMED",
        "--sun-misc-unsafe-memory-access=allow",
        "-Dio.netty.tryReflectionSetAccessible=true",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
    ]


def server_arguments(folder: Path) -> list[str]:
    return [f"--home-dir={folder}", f"--config-dir={folder}", "--console-mode"]


def _page_cache_megabytes() -> int:
    """An eighth of the machine, up to 4 GB. The server takes it only as the graph grows."""
    return min(4096, psutil.virtual_memory().total // 8 >> 20)
