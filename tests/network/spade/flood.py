"""SPADE's side of the benchmark: `source N` sends N messages, and `sink N` counts them."""

import asyncio
import sys
import time

from peer import log_in, run
from spade.message import Message

ROLE, COUNT = sys.argv[1], int(sys.argv[2])


async def main() -> None:
    me = await log_in(ROLE)
    print("online")
    before = time.process_time()
    if ROLE == "source":
        for number in range(COUNT):
            metadata = {"performative": "inform", "topic": "flood"}
            await me.send(Message(to="sink@localhost", body=f"ping({number})", thread="c1", metadata=metadata))
            if number % 100 == 0:
                await asyncio.sleep(0)
        await me.read()
    else:
        first = await me.read()
        began = time.perf_counter()
        for _ in range(COUNT - 1):
            await me.read()
        print("milliseconds", (time.perf_counter() - began) * 1000)
        await me.answer(first, "confirm", "done")
    print("processor", time.process_time() - before)
    await asyncio.Event().wait()


run(main)
