"""The built-in agents by name. Each is imported only when it plays."""

LADDER = ("guess", "resting", "pooled", "lookup", "theorist")

WORLD_AGENTS = {
    "guess": "physim.agents.baselines:guess",
    "resting": "physim.agents.baselines:resting",
    "pooled": "physim.agents.baselines:pooled",
    "lookup": "physim.agents.lookup:lookup",
    "theorist": "physim.agents.theorists:theorist",
    "llm": "physim.agents.llm.world:llm",
}

# Besides these, CA Gas has the baselines of `physim.life`.
GAS_AGENTS = {"llm": "physim.adapters.gas:llm"}
