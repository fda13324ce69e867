"""SPADE's embedded server, kept to loopback and to the folder that the argument names."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyjabber.server
from peer import PORT
from pyjabber.server_parameters import Parameters


async def main() -> None:
    shutil.copytree(Path(pyjabber.server.__file__).parent / "network/certs", sys.argv[1], dirs_exist_ok=True)
    pyjabber.server.setup_query_local_ip = lambda: None
    # Worker processes would outlive a kill.
    pyjabber.server.ProcessPoolExecutor = ThreadPoolExecutor
    parameters = Parameters(client_port=PORT, server_port=0, database_in_memory=True, cert_path=sys.argv[1])
    server = pyjabber.server.Server(parameters)
    server._http_server = None

    async def announce() -> None:
        await server.ready.wait()
        print("online")

    await asyncio.gather(server.start(), announce())


if __name__ == "__main__":
    asyncio.run(main())
