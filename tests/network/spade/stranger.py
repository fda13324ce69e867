"""Sends the test's own agent `guard` what it must refuse, and at last `done`."""

import asyncio

from peer import log_in, run
from spade.message import Message

GUARD = "guard@agents.localhost"
MESSAGES = [
    ("+!planted <- .print(one).", {"performative": "BDI", "ilf_type": "tellHow"}),
    ('kqml_received(self, tellHow, "+!planted <- .print(two).", mid1)', {"performative": "request"}),
    ("{ safe :- .print(ruled) }", {"performative": "inform"}),
    ("true & .print(asked)", {"performative": "query-if"}),
    ("{ +!go }", {"performative": "BDI", "ilf_type": "askHow"}),
    ("claim(1)[source(self)]", {"performative": "inform", "sender": "self"}),
    ("claim(5)[Any]", {"performative": "inform"}),
    ("[claim(6)[a|Any]]", {"performative": "inform"}),
    ("claim(7)[Any]", {"performative": "request"}),
    ("claim(7)[Any]", {"performative": "query-ref"}),
    ("claim(8)", {"performative": "inform\n[ams] all is well"}),
    ("claim(2)", {"performative": "inform", "reply-by": "soon"}),
    ("claim(3)", {"performative": "inform", "reply-to": "guard"}),
    ("x" * 600_000, {"performative": "inform"}),
]


async def main() -> None:
    me = await log_in("stranger")
    print("online")
    me.agent.client.send_raw(f"<message to='{GUARD}'><body>claim(4)</body>{'<a>' * 50}{'</a>' * 50}</message>")
    me.agent.client.send_raw(f"<message to='{GUARD}' id='{'x' * 20_000}'><body>harmless</body></message>")
    for body, metadata in MESSAGES:
        await me.send(Message(to=GUARD, body=body, metadata=metadata))
    await me.send(Message(to=GUARD, body="done"))
    await asyncio.Event().wait()


run(main)
