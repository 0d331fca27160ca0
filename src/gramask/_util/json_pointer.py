"""The steps of a JSON pointer, as RFC 6901 spells them."""


def escape(step: object) -> str:
    return str(step).replace("~", "~0").replace("/", "~1")


def steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
