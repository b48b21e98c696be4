"""Language models as agents.

A `Dialogue` holds all that a model is told and may do. `chat` plays one over an OpenAI-compatible
endpoint, and the adapters play the same ones in other harnesses.
"""
