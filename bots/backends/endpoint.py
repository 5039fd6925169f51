"""A bot on any OpenAI-compatible server: a few requests at a time, retried where that can help."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import httpx2
import tenacity

from bots.backends.addresses import host_and_port
from bots.backends.base import Answer, Decoding, Question
from bots.backends.completions import CallError, complete
from bots.backends.connection import Endpoint
from evalsite.errors import UserError

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 300
MAX_FAILURES_RUNNING = 20
NOTHING_SAID = "The model reached the length limit before it said anything. Allow more tokens."
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class EndpointBackend:
    """`permit` raises UserError unless the server may be called. It is asked for each question."""

    def __init__(
        self, endpoint: Endpoint, permit: Callable[[], object], attempts: int = ATTEMPTS
    ) -> None:
        self.endpoint, self.permit, self.attempts = endpoint, permit, attempts
        self.length_field = "max_tokens"
        self.takes_seed = True

    def answer(self, questions: Sequence[Question], decoding: Decoding) -> Iterator[list[Answer]]:
        proxied = host_and_port(self.endpoint.address)[0] not in LOOPBACK
        run = _Run()
        waiting, running = enumerate(questions), set[Future[Answer | None]]()
        with (
            httpx2.Client(trust_env=proxied) as client,
            ThreadPoolExecutor(self.endpoint.concurrency) as pool,
        ):
            try:
                while True:
                    # A new request goes out only once the last answers are with the caller, and
                    # after a stop, those under way are still collected: they are paid for.
                    if self._may_go_on(run):
                        for index, question in islice(
                            waiting, self.endpoint.concurrency - len(running)
                        ):
                            running.add(
                                pool.submit(self._ask, client, run, index, question, decoding)
                            )
                    if not running:
                        break
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    if answers := [answer for future in finished if (answer := future.result())]:
                        run.count(answers)
                        yield answers
            finally:
                run.stopped.set()
        if run.reason:
            raise UserError(run.reason)

    def _may_go_on(self, run: "_Run") -> bool:
        try:
            self.permit()
        except UserError as error:
            run.stop(str(error))
        return not run.reason

    def _ask(
        self, client: httpx2.Client, run: "_Run", index: int, question: Question, decoding: Decoding
    ) -> Answer | None:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(self.attempts),
            wait=_pause,
            sleep=run.sleep,
            reraise=True,
        )
        try:
            text, cut_off = retrying(self._complete, client, question, decoding)
            return Answer(index, text, NOTHING_SAID if cut_off and not text else "", cut_off)
        except CancelledError:
            pass
        except CallError as error:
            if error.passing and not _worth_retrying(error):
                pause = f"It asks for a pause of {error.wait:,.0f} s. Try again then."
                run.stop(f"{error.reason} {pause}")
            elif error.fatal:
                run.stop(error.reason)
            else:
                return Answer(index, error=error.reason)
        return None

    def _complete(
        self, client: httpx2.Client, question: Question, decoding: Decoding
    ) -> tuple[str, bool]:
        body = self._body(question, decoding)
        try:
            return complete(client, self.endpoint, body)
        except CallError as error:
            if not self._adapt(body, error):
                raise
        return self._complete(client, question, decoding)

    def _body(self, question: Question, decoding: Decoding) -> dict[str, Any]:
        turns = [*question.context, question.text]
        messages = [
            {"role": "user" if (len(turns) - number) % 2 else "assistant", "content": text}
            for number, text in enumerate(turns)
        ]
        if self.endpoint.system_prompt:
            messages.insert(0, {"role": "system", "content": self.endpoint.system_prompt})
        body: dict[str, Any] = {
            "model": self.endpoint.model,
            "messages": messages,
            "temperature": 0,
        }
        if decoding.strategy == "sample":
            body["temperature"] = decoding.temperature
            if self.takes_seed:
                body["seed"] = question.seed
            if decoding.top_p < 1:
                body["top_p"] = decoding.top_p
        if decoding.max_tokens:
            body[self.length_field] = decoding.max_tokens
        return body

    def _adapt(self, body: dict[str, Any], error: CallError) -> bool:
        """Servers differ on the name of the length limit, and some refuse a seed."""
        if error.passing or error.fatal:
            return False
        if "max_tokens" in body and "max_completion_tokens" in error.reason:
            self.length_field = "max_completion_tokens"
            return True
        if "seed" in body and "seed" in error.reason:
            self.takes_seed = False
            return True
        return False


def _worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.passing and error.wait <= LONGEST_WAIT_SECONDS


def _pause(state: tenacity.RetryCallState) -> float:
    """As long as the server asks, or else twice as long each time."""
    error = state.outcome and state.outcome.exception()
    asked = error.wait if isinstance(error, CallError) else 0
    growing = tenacity.wait_exponential(FIRST_WAIT_SECONDS) + tenacity.wait_random(
        0, FIRST_WAIT_SECONDS
    )
    return asked or growing(state)


class _Run:
    """What the requests of one `answer` call share: whether, and why, to give up."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self.reason = ""
        self.failures_running = 0

    def stop(self, reason: str) -> None:
        self.reason = self.reason or reason
        self.stopped.set()

    def sleep(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise CancelledError

    def count(self, answers: Sequence[Answer]) -> None:
        for answer in answers:
            self.failures_running = self.failures_running + 1 if answer.error else 0
            if self.failures_running == MAX_FAILURES_RUNNING:
                self.stop(f"Stopped after {MAX_FAILURES_RUNNING} failures in a row. {answer.error}")
