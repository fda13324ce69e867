"""Subscribes to whoever subscribes to it, and prints what becomes of that agent's presence."""

import asyncio
import sys

from peer import log_in, run
from spade.message import Message
from spade.presence import PresenceShow

PARTNER = sys.argv[1]


async def main() -> None:
    me = await log_in("watcher")
    presence = me.agent.presence

    def approve(jid: str) -> None:
        presence.approve_subscription(jid)
        presence.subscribe(jid)

    async def until(state: str) -> None:
        while True:
            contact = presence.contacts.get(PARTNER)
            shown = contact and contact.current_presence
            if shown and state == (f"{shown.show.value}: {shown.status}" if shown.status else shown.type.value):
                print(state)
                return
            await asyncio.sleep(0.02)

    presence.on_subscribe = approve
    print("online")
    await until("available")
    presence.set_presence(show=PresenceShow.DND, status='say "no"')
    await until("away: at lunch, back soon")
    await me.send(Message(to=PARTNER, body="seen", metadata={"performative": "inform"}))
    await until("unavailable")


run(main)
