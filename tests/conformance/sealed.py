"""Loopback ports, child processes, and an environment from which nothing else can be reached."""

import functools
import random
import signal
import socket
import subprocess
import sys
from pathlib import Path

TOOLS = Path(sys.executable).parent
SANITIZER_EXIT = 99  # by default a sanitizer exits with 1, which would pass for "findings"


def free_port() -> int:
    """Below the ephemeral range, so that no outgoing connection takes it before it is bound."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


@functools.cache
def _deaf_socket() -> socket.socket:
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def refusing_url(scheme: str = "http") -> str:
    """A loopback port that this process holds and never listens on."""
    return f"{scheme}://127.0.0.1:{_deaf_socket().getsockname()[1]}"


def sealed_environment(home: Path) -> dict[str, str]:
    """Every cloud, login and metadata address, and by proxy any other host, refuses at once."""
    nowhere = refusing_url()
    return {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": nowhere,
        "AWS_ENDPOINT_URL": nowhere,
        "AZURE_AUTHORITY_HOST": nowhere,
        "AZURE_POD_IDENTITY_AUTHORITY_HOST": nowhere,
        "LBDRIFT_DNS_SERVER": nowhere.removeprefix("http://"),
        "HTTPS_PROXY": nowhere,
        "NO_PROXY": "127.0.0.1,localhost,::1",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
    }


def spawn(words: list, log: Path, env: dict[str, str], **options) -> subprocess.Popen:
    """Starts a server that appends to `log`, and that dies with the thread that started it."""
    with log.open("a") as output:
        return subprocess.Popen(
            ["/usr/bin/setpriv", "--pdeathsig", "KILL", *words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            process_group=0,
            **options,
        )


def kill(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()


def unwind_on_signals() -> None:
    """Makes Ctrl-C, SIGTERM and a closed terminal leave through every `with` and `finally`."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def leave(number: int, _frame) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for each in signals:
        signal.signal(each, leave)
