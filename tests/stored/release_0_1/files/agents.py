def still(lab, ticks=50):
    readings = lab.run({"t": ticks, "u": [0] * lab.status().dials})
    contracts = lab.ready(confirm=True).predictions
    lab.answer([{"id": c.id, "mean": readings.tail_mean[c.channel]} for c in contracts])
    return {"experiments": 1}


def poke(game):
    while not game.done:
        game.step([(8, 8)])
