"""Running the callback jobs that answered requests leave for this agent."""

import asyncio
import logging
import math
from time import monotonic

from sayso.client.clients import AsyncClient
from sayso.client.gate import Scope, described
from sayso.client.gateway import Gateway
from sayso.client.outcomes import Answer, ConsentDenied
from sayso.client.toolbox import Toolbox
from sayso.client.transport import Json
from sayso.model import limits
from sayso.model.errors import Forbidden, Invalid, NotFound, SaysoError, Unavailable

log = logging.getLogger(__name__)


class _Refused(Exception):
    """Another attempt would end the same way."""


class Worker:
    def __init__(
        self, gateway: Gateway, client: AsyncClient, *, jobs: int = 4, lease_seconds: float = 60
    ) -> None:
        self._gateway = gateway
        self._client = client
        self._free = asyncio.Semaphore(jobs)
        self._lease_seconds = lease_seconds
        self._running: set[asyncio.Task[None]] = set()
        self._any_person = False

    async def run(self) -> None:
        """Claim and run jobs until cancelled, then let those that have begun finish."""
        identity = await self._client.call("whoami")
        self._any_person = identity["any_person"]
        log.info("Running the callbacks of %r.", identity["agent"])
        try:
            while True:
                await self._free.acquire()
                task = asyncio.create_task(self._hold(await self._claim()))
                self._running.add(task)
                task.add_done_callback(self._running.discard)
                task.add_done_callback(lambda _: self._free.release())
        finally:
            if self._running:
                log.info("Finishing %d job(s) before stopping.", len(self._running))
                await asyncio.gather(*self._running)

    async def _claim(self) -> Json:
        params = {"timeout_seconds": limits.WAIT_SECONDS, "lease_seconds": self._lease_seconds}
        while True:
            try:
                claimed = await self._client.caller.call("job_claim", params, until=math.inf)
            except Unavailable as error:
                # If a job was handed over in a reply that got lost, its lease will run out.
                log.warning("%s Waiting for it.", error)
                await asyncio.sleep(1)
                continue
            if claimed["job"]:
                return dict(claimed["job"])

    async def _hold(self, job: Json) -> None:
        """Keep the job's lease for as long as it runs, then say how it ended."""
        held = {"job_id": job["job_id"], "lease": job["lease"]}
        label = f"{job['capability']!r} for {job['notification_id']}"
        attempt = asyncio.create_task(self._attempt(job))
        try:
            while not (await asyncio.wait([attempt], timeout=self._lease_seconds / 3))[0]:
                await self._renew(held)
            outcome, detail = attempt.result()
            log.info("%s: %s", label, f"{outcome}: {detail!r}" if detail else outcome)
            # Were this lost, the job would run again.
            ended = {**held, "outcome": outcome, "detail": detail}
            await self._client.caller.call("job_finish", ended, until=math.inf)
        except SaysoError as error:
            log.warning("%s: %s", label, error)
        finally:
            attempt.cancel()

    async def _renew(self, held: Json) -> None:
        params = {**held, "lease_seconds": self._lease_seconds}
        try:
            await self._client.caller.call("job_extend", params, monotonic() + self._lease_seconds)
        except Unavailable as error:
            log.warning("Could not renew a lease: %s", error)

    async def _attempt(self, job: Json) -> tuple[str, str | None]:
        try:
            await self._perform(job)
        except (_Refused, ConsentDenied) as error:
            return "refused", str(error)[:1000]
        except Exception as error:
            return "failed", described(error)
        return "ok", None

    async def _perform(self, job: Json) -> None:
        """As the one who asked: their person, session and project, and no more than a model may."""
        client = self._client.for_person(job["person"]) if self._any_person else self._client
        client = client.like(client.for_model(), session=job["session"], project=job["project"])
        function = self._gateway.functions.get(job["capability"])
        try:
            if function is None:
                await Toolbox(client).call_hub(job["capability"], job["params"], job["session"])
                return
            arguments = function.arguments(job["params"], Answer.from_outcome(job["answer"]))
        except (Invalid, NotFound, Forbidden) as error:
            raise _Refused(error.message) from None
        await function.run(arguments, Scope(client))
