"""The node that ejects parts: `core` decides, and `node` gives it sockets, pins and real time."""
