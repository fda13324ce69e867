"""One role of the Sale protocol, played by an adapter of the Python `bspl` package.

Usage: peer.py FILE.bspl buyer|seller ITEM_AS_JSON BUYER_PORT SELLER_PORT COUNT WINDOW

It prints `ready` once it listens. The buyer keeps WINDOW enactments under way until it has
accepted COUNT offers, and then prints the seconds that took. The seller ends after COUNT
acceptances. Each checks the values that it gets.
"""

import asyncio
import json
import sys
import time
from typing import Any

import bspl
import uvloop
from bspl.adapter import Adapter

PRICE = 4.5


async def buy(adapter: Any, messages: Any, count: int, window: int, item: object) -> None:
    done = asyncio.Event()
    asked = accepted = 0

    async def ask() -> None:
        nonlocal asked
        asked += 1
        await adapter.send(messages["ask"](ID=asked, item=item))

    async def on_offer(offer: Any) -> None:
        nonlocal accepted
        assert (offer["item"], offer["price"]) == (item, PRICE), offer
        await adapter.send(messages["accept"](ID=offer["ID"], price=PRICE, decision="yes"))
        accepted += 1
        if asked < count:
            await ask()
        elif accepted == count:
            done.set()

    adapter.register_reactor(messages["offer"], on_offer)
    start = time.perf_counter()
    for _ in range(min(window, count)):
        await ask()
    await done.wait()
    print(time.perf_counter() - start)


async def sell(adapter: Any, messages: Any, count: int) -> None:
    done = asyncio.Event()
    accepted = 0

    async def on_ask(ask: Any) -> None:
        await adapter.send(messages["offer"](ID=ask["ID"], item=ask["item"], price=PRICE))

    async def on_accept(accept: Any) -> None:
        nonlocal accepted
        assert (accept["price"], accept["decision"]) == (PRICE, "yes"), accept
        accepted += 1
        if accepted == count:
            done.set()

    adapter.register_reactor(messages["ask"], on_ask)
    adapter.register_reactor(messages["accept"], on_accept)
    await done.wait()


async def main(path: str, name: str, item: str, *numbers: str) -> None:
    buyer_port, seller_port, count, window = map(int, numbers)
    protocol = bspl.load_file(path).protocols["Sale"]
    roles = {protocol.roles["Buyer"]: "buyer", protocol.roles["Seller"]: "seller"}
    agents = {"buyer": [("127.0.0.1", buyer_port)], "seller": [("127.0.0.1", seller_port)]}
    adapter = Adapter(name, {"shop": {"protocol": protocol, "roles": roles}}, agents)
    await adapter.run()
    print("ready", flush=True)
    if name == "buyer":
        await buy(adapter, protocol.messages, count, window, json.loads(item))
    else:
        await sell(adapter, protocol.messages, count)


if __name__ == "__main__":
    uvloop.run(asyncio.wait_for(main(*sys.argv[1:]), timeout=120))
