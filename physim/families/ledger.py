"""Tissue that keeps an energy ledger. Nothing else says what its trait is good for.

balance = (harvest · trait · resource − cost · trait − upkeep) · tissue

The slope of the balance in the trait changes sign where resource = cost / harvest.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from physim.engine.family import Fields, Modes, Parameter, StartFields, View
from physim.engine.state import State
from physim.engine.symbols import (
    Beat,
    Bell,
    Chance,
    Constant,
    Drive,
    Field,
    Number,
    Rule,
    Updates,
    Value,
    as_value,
    clip,
    laplacian,
    maximum,
    minimum,
    where,
)
from physim.engine.world import World
from physim.families.traits import EXPRESSION, STORMS, Stormy, expressed, trait_modes, trait_view

STORE = 0.1  # The most energy that a unit of tissue can keep.
VIABLE = 0.05  # A cell with less tissue dies.
WELL_FED = 0.5  # A cell with more can found others.
DOWRY = 0.2  # The share of its parent's tissue that a new cell takes.
BARREN = 0.01  # The resource never regrows toward less, which keeps it clear of denormals.
OPPOSITE = (1, 0, 3, 2)  # Of north, south, west and east.


def live(
    tissue: Field,
    energy: Field,
    resource: Field,
    trait: Field,
    invitation: Field,
    supply: Drive,
    storm: Beat,
    lot: Chance,
    harvest: Constant,
    cost: Constant,
    upkeep: Constant,
    expression: Constant,
    richness: Constant,
    regrowth: Constant,
    severity: Constant,
) -> Updates:
    """Each cell settles its accounts. It also draws a lot for who may overgrow it."""
    acting = expressed(trait, expression)
    earned = harvest * acting * resource * tissue
    balance = energy + earned - (upkeep + cost * acting) * tissue
    stored = clip(balance, 0, STORE * tissue)
    built = minimum(tissue + balance - stored, 1)
    alive = built > VIABLE
    level = maximum(richness * (1 - severity * storm) + supply, BARREN)
    return {
        "tissue": alive * built,
        "energy": alive * stored,
        "resource": resource + 0.1 * laplacian(resource) + regrowth * (level - resource) - earned,
        "trait": alive * trait,
        "invitation": lot,
    }


def breed(
    tissue: Field,
    energy: Field,
    trait: Field,
    invitation: Field,
    slip: Bell,
    fertility: Constant,
    mutation: Constant,
) -> Updates:
    """A child replaces what was in its cell.

    Parent and child read the same lot, so the tissue that one gains the other loses.
    """

    def names(lot: Value, direction: int) -> Value:
        return (lot > fertility * (direction / 4)) & (lot < fertility * ((direction + 1) / 4))

    children: Number = 0
    parent = as_value(0)
    parent_trait: Number = 0
    for direction, back in enumerate(OPPOSITE):
        children = children + names(invitation.neighbours[direction], back)
        chosen = names(invitation, direction)
        parent = where(chosen, tissue.neighbours[direction], parent)
        parent_trait = where(chosen, trait.neighbours[direction], parent_trait)
    born = parent > WELL_FED
    given = (tissue > WELL_FED) * children * DOWRY * tissue
    return {
        "tissue": where(born, DOWRY * parent, tissue - given),
        "energy": where(born, 0, energy),
        "trait": where(born, clip(mutation * slip + parent_trait, 0, 1), trait),
    }


class Ledger(Stormy):
    title = "Energy ledger"
    description = (
        "Each cell of tissue v earns energy from the resource R and pays for its own upkeep. Its "
        "trait g raises both sums. A surplus fills a small store e and then builds tissue; a "
        "deficit empties the store and then burns tissue, until the cell dies. A well-fed cell "
        "colonises its neighbours, empty or not, and passes on its trait with a mutation. Storms "
        "on a hidden clock lower the level toward which the resource regrows, and each dial "
        "shifts it."
    )
    equations: Sequence[str] = (
        r"\Delta (v + e) = (h \, g R - c \, g - m) \, v,"
        r" \qquad 0 \le e \le 0.1 \, v, \quad v \le 1",
        r"\Delta R = 0.1 \, \nabla^2 R + r \, \big(R_0 (1 - s \cdot \text{storm})"
        r" + \text{input} - R\big) - h \, g R \, v",
        r"v_{\text{child}} = 0.2 \, v_{\text{parent}},"
        r" \qquad g_{\text{child}} = g_{\text{parent}} + \text{mutation}",
    )
    rules: Sequence[Rule] = (live, breed)
    parameters: Mapping[str, Parameter] = {
        "harvest": Parameter("h, the energy earned per unit of trait and resource", 1e-3, 0.1),
        "cost": Parameter("c, the energy paid per unit of trait", 0, 0.1),
        "upkeep": Parameter("m, the energy paid whatever the trait", 0, 0.1),
        "richness": Parameter("R₀, the resource's level without grazing", 0.1, 2),
        "regrowth": Parameter("r, the rate at which the resource regrows", 1e-4, 0.1),
        "fertility": Parameter("the chance per tick that a cell is open to a neighbour", 0, 1),
        "mutation": Parameter("the typical change of the trait at a birth", 0, 0.5),
        "expression": EXPRESSION,
        **STORMS,
    }
    views: Sequence[View] = (
        trait_view(VIABLE),
        View("Tissue", ({"tissue": 1},), 0, WELL_FED),
        View("Resource", ({"resource": 1},), 0, 1.2),
    )
    mode_stride = 50

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        """A third of the cells hold a founder, with any trait."""
        shape = world.side, world.side
        founded = rng.random(shape) < 1 / 3
        return {
            "tissue": founded * rng.uniform(0.5, 1, shape),
            "energy": 0.0,
            "resource": world.parameters["richness"],
            "trait": founded * rng.random(shape),
            "invitation": 1.0,
        }

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        shares = 1.5 * rng.dirichlet([0.5] * 3)
        return dict(zip(("tissue", "resource", "trait"), shares.tolist(), strict=True))

    def modes(self, world: World, fields: Fields) -> Modes:
        lattice = (-2, -1)
        return {
            **trait_modes(fields["trait"], fields["tissue"], VIABLE),
            "population: share of cells alive": (fields["tissue"] > VIABLE).mean(axis=lattice),
            "population: mean tissue": fields["tissue"].mean(axis=lattice),
            "resource: mean": fields["resource"].mean(axis=lattice),
        }

    def rejection_reason(self, world: World, start: State) -> str | None:
        cycle = np.zeros((round(min(world.parameters["period"], 4000)), world.dials))
        tissue = world.named(world.run(start, cycle).state.fields)["tissue"]
        return None if (tissue > VIABLE).mean() > 0.01 else "life died out at rest"


FAMILY = Ledger()
