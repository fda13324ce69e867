"""Three bidders, which spell with underscores and compare deadlines with a local clock."""

import asyncio
from datetime import datetime

from peer import Mailbox, log_in, run

PRICES = {"low": 4, "high": 8, "idle": None}


async def bid(me: Mailbox, name: str) -> None:
    while True:
        message = await me.read()
        match message.get_metadata("performative"):
            case "cfp" if PRICES[name] and datetime.fromisoformat(message.get_metadata("reply-by")) > datetime.now():
                await me.answer(message, "propose", str(PRICES[name]))
            case "cfp":
                await me.answer(message, "refuse", "idle")
            case "accept_proposal":
                await me.answer(message, "inform", "done")
            case "reject_proposal":
                print(f"{name} was rejected")


async def main() -> None:
    bidders = [bid(await log_in(name), name) for name in PRICES]
    print("online")
    await asyncio.gather(*bidders)


run(main)
