"""Installs and starts real vLLM and SGLang servers on a CPU, cut off from every network."""

from tests.serving.hosts.install import RELEASES
from tests.serving.hosts.isolation import isolate
from tests.serving.hosts.server import SERVERS, Server, running

__all__ = ["RELEASES", "SERVERS", "Server", "isolate", "running"]
