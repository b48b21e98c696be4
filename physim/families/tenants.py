"""Two Gray-Scott species. The tenant decays too fast to live, except in a host's tissue.

tenant's kill = host's kill + handicap − shelter · host
"""

from collections.abc import Mapping

import numpy as np

from physim.engine.family import Parameter, StartFields, View
from physim.engine.symbols import Constant, Drive, Field, Kick, Updates
from physim.engine.world import World
from physim.families.spots import Spots, balanced_kill, gray_scott, nucleate, with_relative_noise


def hosts_and_tenants(
    host_substrate: Field,
    host: Field,
    tenant_substrate: Field,
    tenant: Field,
    host_supply: Drive,
    tenant_supply: Drive,
    host_jolt: Kick,
    tenant_jolt: Kick,
    feed: Constant,
    kill: Constant,
    handicap: Constant,
    shelter: Constant,
    noise: Constant,
) -> Updates:
    host_kill = balanced_kill(feed, kill)
    tenant_kill = host_kill + handicap - shelter * host
    host_left, hosts = gray_scott(host_substrate, host, feed + host_supply, host_kill)
    tenant_left, tenants = gray_scott(tenant_substrate, tenant, feed + tenant_supply, tenant_kill)
    return {
        "host_substrate": host_left,
        "host": with_relative_noise(hosts, noise * host_jolt),
        "tenant_substrate": tenant_left,
        "tenant": with_relative_noise(tenants, noise * tenant_jolt),
    }


class Tenants(Spots):
    title = "Hosts and tenants"
    description = (
        "Two kinds of spot share the lattice, each with its own tissue v and substrate u. A "
        "handicap h makes the tenant decay a little too fast to last alone, but host tissue gives "
        "it shelter s. So a tenant lives only inside a host, and the host never notices. Each dial "
        "feeds one of the two."
    )
    equations = (
        r"\Delta u_i = 0.16 \, \nabla^2 u_i - u_i v_i^2 + (F + \text{input}_i) \, (1 - u_i)",
        r"\Delta v_i = 0.08 \, \nabla^2 v_i + u_i v_i^2 - (F + \text{input}_i + k_i) \, v_i",
        r"k_{\text{tenant}} = k_{\text{host}} + h - s \, v_{\text{host}}",
    )
    rules = (hosts_and_tenants,)
    parameters: Mapping[str, Parameter] = {
        **{name: Spots.parameters[name] for name in ("spots", "feed", "kill", "noise", "jitter")},
        "handicap": Parameter("h, the tenant's extra decay", 0, 0.05),
        "shelter": Parameter("s, how much host tissue slows the tenant's decay", 0, 0.1),
    }
    views = (
        View("Tissue", ({"host": 1}, {"tenant": 1}), 0, 0.4, "pair", ("host", "tenant")),
        View("Host substrate", ({"host_substrate": 1},), 0.2, 1),
        View("Tenant substrate", ({"tenant_substrate": 1},), 0.2, 1),
    )
    mode_stride = 100
    species: Mapping[str, str] = {"host": "host", "tenant": "tenant"}

    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        homes = self.birthplaces(world, rng)
        fields = {}
        for name in self.species:
            fields[f"{name}_substrate"], fields[name] = nucleate(world.side, homes, rng)
        return fields

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        host_share = rng.beta(0.5, 0.5)
        return {"host": 4.5 * host_share, "tenant": 4.5 * (1 - host_share)}


FAMILY = Tenants()
