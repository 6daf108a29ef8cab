"""Posting to a server from any thread, with a deadline for each request, and retries that an interrupt ends."""

import random
import re
import threading
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, suppress
from typing import Any

import anyio
import httpx
from anyio.from_thread import start_blocking_portal
from pydantic_core import to_json

from analysis.core.errors import InputError
from analysis.models.backend import Stopped
from analysis.models.hosted.endpoint import Endpoint
from analysis.models.hosted.failures import Failure

_LONGEST_WAIT = 120  # Seconds, whatever a server asks for.
_GRACE = 1  # Seconds that `close` gives the requests in flight, which are paid for.


class Connection:
    """Requests run on an event loop in a thread of their own, since only there can they be cancelled."""

    def __init__(self, endpoint: Endpoint, timeout: float, retries: int) -> None:
        self.endpoint, self.timeout, self.retries = endpoint, timeout, retries
        self._reached = False
        self._closed, self._lock, self._flying = threading.Event(), threading.Lock(), set[Future[httpx.Response]]()
        self._open = ExitStack()
        self._portal = self._open.enter_context(start_blocking_portal())
        # Redirects are not followed: they could take the key elsewhere.
        self._client = httpx.AsyncClient(
            headers=endpoint.headers | {"Content-Type": "application/json"},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None),
        )

    def post(self, request: dict[str, Any]) -> Any:
        """The body of the server's reply, or a Failure. What may pass is tried again. After `close`, raises Stopped."""
        content = to_json(request)
        for attempt in range(self.retries + 1):
            outcome, asked_wait = self._try(content)
            if not isinstance(outcome, Failure) or not outcome.may_pass or attempt == self.retries:
                break
            backoff = min(0.5 * 2**attempt, 8) * random.uniform(0.75, 1)
            self._closed.wait(min(asked_wait, _LONGEST_WAIT) or backoff)
        if isinstance(outcome, Failure) and outcome.cause == "connection" and not self._reached:
            raise InputError(
                f"Cannot reach {self.endpoint.server} ({outcome}). Start the server, or correct "
                f"`-p {self.endpoint.url_parameter}`."
            )
        return outcome

    def _try(self, content: bytes) -> tuple[Any, float]:
        """One try's outcome, and the seconds that the server wants us to wait, or 0."""
        with self._lock:
            if self._closed.is_set():
                raise Stopped
            self._flying.add(flight := self._portal.start_task_soon(self._post, content))
        flight.add_done_callback(self._flying.discard)
        try:
            response = flight.result()
        except CancelledError:
            raise Stopped from None
        except TimeoutError:
            return Failure(None, f"Timeout: no reply in {self.timeout:g} s; raise `-p timeout`", "timeout"), 0
        except httpx.HTTPError as error:
            return Failure(None, self.endpoint.quotable(str(error) or type(error).__name__), "connection"), 0
        self._reached = True
        try:
            body = response.json()
        except ValueError:
            if response.is_success:
                return Failure(None, "the server's reply is not JSON"), 0
            body = response.text or response.reason_phrase
        if not response.is_success:
            return Failure.from_body(response.status_code, body, self.endpoint), _asked_wait(response)
        if isinstance(body, dict) and body.get("error") and not body.get("choices"):  # As gateways send some failures.
            return Failure.from_body(None, body, self.endpoint), _asked_wait(response)
        return body, 0

    async def _post(self, content: bytes) -> httpx.Response:
        with anyio.fail_after(self.timeout):
            return await self._client.post(self.endpoint.url, content=content)

    def close(self) -> None:
        """Send nothing more, and cancel what is still in flight after a moment."""
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
        for flight in wait(self._flying.copy(), _GRACE).not_done:
            flight.cancel()
        with self._open:
            self._portal.call(self._client.aclose)


def _asked_wait(response: httpx.Response) -> float:
    """Most servers give it in a header, and Gemini in the body."""
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', response.text)
    with suppress(ValueError):  # The header may be a date.
        if milliseconds := response.headers.get("retry-after-ms"):
            return max(0, float(milliseconds) / 1000)
        return max(0, float(response.headers.get("retry-after") or (in_body[1] if in_body else 0)))
    return 0
