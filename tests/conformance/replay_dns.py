"""A recording's `dns` behind a recursive resolver's interface, over UDP on loopback."""

import ipaddress
import socketserver
import struct
import threading

TYPES = {1: "A", 2: "NS", 5: "CNAME", 28: "AAAA"}
CODES = {"NOERROR": 0, "SERVFAIL": 2, "NXDOMAIN": 3, "REFUSED": 5}


def wire_name(name: str) -> bytes:
    return (
        b"".join(bytes([len(label)]) + label.encode() for label in name.split(".") if label) + b"\0"
    )


def wire_record(name: str, number: int, value: str) -> bytes:
    data = (
        ipaddress.ip_address(value).packed if TYPES[number] in ("A", "AAAA") else wire_name(value)
    )
    return wire_name(name) + struct.pack("!HHIH", number, 1, 60, len(data)) + data


class DnsReplay:
    """`names` maps a name, or `*.PARENT`, to its records by type or to a response code. With None, all is refused."""

    def __init__(self, names: dict | None) -> None:
        self.names, self.queries = names, []

    def resolve(self, name: str, number: int) -> tuple[str, list[bytes]]:
        if self.names is None:
            return "REFUSED", []
        known = {key.lower(): value for key, value in self.names.items()}
        answers = []
        for _ in range(8):
            entry = known.get(
                name.lower(), known.get("*." + name.lower().partition(".")[2], "NXDOMAIN")
            )
            if isinstance(entry, str):
                return entry, answers
            if "CNAME" not in entry:
                return "NOERROR", answers + [
                    wire_record(name, number, value) for value in entry.get(TYPES.get(number), [])
                ]
            answers.append(wire_record(name, 5, entry["CNAME"]))
            if number == 5:
                return "NOERROR", answers
            name = entry["CNAME"]
        return "SERVFAIL", []

    def answer(self, query: bytes) -> bytes:
        labels, at = [], 12
        while size := query[at]:
            labels.append(query[at + 1 : at + 1 + size].decode())
            at += size + 1
        name, (number,) = ".".join(labels), struct.unpack_from("!H", query, at + 1)
        self.queries.append(name)
        code, answers = self.resolve(name, number)
        return (
            query[:2]
            + struct.pack("!5H", 0x8180 | CODES[code], 1, len(answers), 0, 0)
            + query[12 : at + 5]
            + b"".join(answers)
        )

    def __enter__(self):
        replay = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                query, channel = self.request
                channel.sendto(replay.answer(query), self.client_address)

        self._server = socketserver.UDPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self._server.shutdown()
        self._server.server_close()
