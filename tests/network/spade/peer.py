"""What the SPADE test programs share."""

import asyncio
import os
from collections.abc import Awaitable, Callable

import spade
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.message import Message

PORT = int(os.environ["XMPP_PORT"])
SECRET = os.environ["XMPP_SECRET"]


class Mailbox(CyclicBehaviour):
    """Takes every message, and leaves the reading to the program."""

    async def run(self) -> None:
        await asyncio.Event().wait()

    async def read(self) -> Message:
        while not (message := await self.receive(timeout=60)):
            pass
        return message

    async def answer(self, message: Message, performative: str, body: str) -> None:
        reply = message.make_reply()
        reply.set_metadata("performative", performative)
        reply.body = body
        await self.send(reply)


async def log_in(name: str) -> Mailbox:
    agent, mailbox = Agent(f"{name}@localhost", SECRET, port=PORT), Mailbox()
    agent.add_behaviour(mailbox)
    await agent.start()
    return mailbox


def run(main: Callable[[], Awaitable[None]]) -> None:
    """Runs a program to its end, without SPADE's slow shutdown."""
    async def to_the_end() -> None:
        await main()
        os._exit(0)

    spade.run(to_the_end())
