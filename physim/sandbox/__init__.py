"""Runs an agent's code in processes that the operating system confines.

`inside` is all that those processes load. The other modules run in the owner's process, and
trust nothing that comes back.
"""

from physim.sandbox.errors import CodeError, SandboxUnavailable
from physim.sandbox.limits import Limits
from physim.sandbox.sandbox import Replay, Sandbox

__all__ = ["CodeError", "Limits", "Replay", "Sandbox", "SandboxUnavailable"]
