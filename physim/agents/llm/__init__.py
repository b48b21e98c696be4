"""Language models as agents.

A `Dialogue` holds all that a model is told and may do. A `Conversation` plays one against an
`Endpoint`, and the adapters play the same ones in other harnesses.
"""
