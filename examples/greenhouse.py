"""Induces the made-up language in greenhouse/, and has SmolLM2 write it with and without Γ."""

from pathlib import Path

from check_greenhouse import ghosts

import gramask as gm

REQUESTS = [
    "Turn the fan on when the temperature is above 25.",
    "Turn the sprinkler on when the moisture is below 30.",
    "Turn the heater off when the temperature is above 20, and log it.",
    "Turn the lamp on for 10 minutes when the brightness is below 100.",
    "Turn the siren on when the smoke is above 5.",
    "Log the pressure, and turn the valve on when it is above 90.",
    "Turn the pump off when the level is above 80, else on.",
    "Turn the window on when the inside is warmer than the outside.",
    "Turn the cooler and the fan on when the heat is above 35.",
    "Turn the blind on when the glare is above 700.",
]

examples = [path.read_text() for path in sorted(Path(__file__).with_name("greenhouse").iterdir())]
language = gm.induce.induce(examples).language
llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
shots = [
    {"role": "user", "content": "Turn the fan on when the heat is above 30."},
    {"role": "assistant", "content": examples[0].strip()},
    {"role": "user", "content": "Turn the lamp on when the light is below 200, else off."},
    {"role": "assistant", "content": examples[2].strip()},
]
prompts = [[*shots, {"role": "user", "content": request}] for request in REQUESTS]
for level in ("open", "sorted"):
    results = llm.generate(prompts, language.grammar(policy=level), max_tokens=80, close=True)
    print(results[2].text)
    print(f"{level}: {sum(bool(ghosts(x.text)) for x in results)} of {len(results)} have a ghost")
