"""The ways in which a cloud fails, for either replay."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import replay_aws
import replay_azure
from replay import Replay, Reply

# Well-formed XML, so that lbdrift cannot rely on a parse error.
PROXY_PAGE = 200, {"Content-Type": "text/html"}, "<html><body><h1>Please sign in</h1></body></html>"


@dataclass
class Call:
    cloud: "FaultyCloud"
    text: str  # the target and the body
    honest: Reply

    def error(
        self, status: int, aws_code: str, azure_code: str, aws_status: int | None = None
    ) -> Reply:
        if isinstance(self.cloud.replay, replay_azure.AzureReplay):
            return replay_azure.error_reply(status, azure_code, "the test's fault")
        api = "ec2" if "2016-11-15" in self.text else "elb"
        return replay_aws.error_reply(api, aws_code, "the test's fault", aws_status or status)


type Fault = Callable[[Call], Reply]


@dataclass
class FaultyCloud:
    """While `fault` is set, it answers each call but Azure's login."""

    replay: Replay
    fault: Fault | None = None
    recovered: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        honestly = self.replay.answer

        def answer(method: str, target: str, headers, body: bytes) -> Reply:
            fault, reply = self.fault, honestly(method, target, headers, body)
            return (
                fault(Call(self, target + body.decode(), reply))
                if fault and "/oauth2/" not in target
                else reply
            )

        self.replay.answer = answer

    def recover(self) -> None:
        self.fault = None
        self.recovered.set()


def server_error(call: Call) -> Reply:
    return call.error(500, "InternalFailure", "InternalServerError")


def denied(call: Call) -> Reply:
    return call.error(403, "AccessDenied", "AuthorizationFailed")


def throttled(call: Call) -> Reply:
    status, headers, text = call.error(429, "Throttling", "TooManyRequests", aws_status=400)
    return status, headers | ({"Retry-After": "1"} if status == 429 else {}), text


def hangs(call: Call) -> Reply:
    call.cloud.recovered.wait()
    return call.honest


def cuts_the_connection(call: Call) -> Reply:
    status, headers, text = call.honest
    return (
        status,
        headers | {"Transfer-Encoding": "chunked", "Connection": "close"},
        f"{len(text):x}\r\n{text[: len(text) // 2]}",
    )


def cuts_the_document(call: Call) -> Reply:
    status, headers, text = call.honest
    return status, headers, text[: len(text) * 3 // 4]


def proxy_page(_call: Call) -> Reply:
    return PROXY_PAGE


def fails_on_page_two(call: Call) -> Reply:
    return (
        server_error(call) if "Marker=" in call.text or "skiptoken=" in call.text else call.honest
    )


FAULTS = (
    server_error,
    denied,
    throttled,
    hangs,
    cuts_the_connection,
    cuts_the_document,
    proxy_page,
    fails_on_page_two,
)
