"""Lists a server's tools, and calls `echo`. Usage: call_tool.py URL, or call_tool.py PROGRAM [ARGUMENT...]"""

import sys

import mcpdual

target = sys.argv[1] if sys.argv[1].startswith(("http://", "https://")) else sys.argv[1:]

with mcpdual.Client(target) as client:
    print(f"{client.era} server, protocol {client.protocol_version}")
    print("tools:", ", ".join(tool.name for tool in client.list_tools().tools))
    print(client.call_tool("echo", {"text": "hello"}).text)
