"""Prints each message and sends it back: a query as its answer, all else as it came."""

import json

from peer import log_in, run


async def main() -> None:
    me = await log_in("mirror")
    print("online")
    while True:
        message = await me.read()
        print(json.dumps({"body": message.body, "thread": message.thread, "metadata": message._metadata}))
        performative = message.get_metadata("performative")
        await me.answer(message, "inform" if performative == "query-ref" else performative, message.body)


run(main)
