"""A spade-bdi agent."""

import asyncio
from pathlib import Path

from peer import PORT, SECRET, run
from spade_bdi.bdi import BDIAgent


async def main() -> None:
    agent = BDIAgent("shop@localhost", SECRET, str(Path(__file__).with_name("shop.asl")), port=PORT)
    await agent.start()
    print("online")
    await asyncio.Event().wait()


run(main)
