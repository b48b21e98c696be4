"""Asking a model's server for one reply, in whichever API it speaks.

Conversations are kept in the format of chat completions, which `chat` sends as it stands and
`native` translates. `endpoint` picks one of the two, and retries what `failures` says may pass.
"""
