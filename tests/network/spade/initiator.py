"""Runs a contract net with the bidders that the arguments name."""

import sys
from datetime import datetime, timedelta

from peer import log_in, run
from spade.message import Message


def show(message: Message) -> str:
    assert (message.thread, message.get_metadata("topic")) == ("job-1", "haulage")
    return f"{message.sender.user} {message.get_metadata('performative')} {message.body}"


async def main() -> None:
    me = await log_in("initiator")
    print("online")
    metadata = {
        "performative": "cfp",
        "protocol": "fipa-contract-net",
        "topic": "haulage",
        "reply-by": (datetime.now() + timedelta(minutes=5)).isoformat(),
    }
    for bidder in sys.argv[1:]:
        await me.send(Message(to=bidder, body="haul(grain,20)", thread="job-1", metadata=dict(metadata)))
    answers = [await me.read() for _ in sys.argv[1:]]
    print("\n".join(sorted(map(show, answers))))
    bids = [answer for answer in answers if answer.get_metadata("performative") == "propose"]
    best, *others = sorted(bids, key=lambda bid: int(bid.body))
    for bid in others:
        await me.answer(bid, "reject-proposal", "too_dear")
    await me.answer(best, "accept_proposal", "haul(grain,20)")
    print(show(await me.read()))


run(main)
