"""The `[contracts]` table of a preset: how its questions are drawn."""

from pydantic import BaseModel, ConfigDict


class Grammar(BaseModel):
    """Every key has a default, so a preset may leave the table out."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
