"""Answers that cite only the documents retrieved: `python examples/citations.py`."""

import gramask as gm

ANSWER = gm.Template(r"""
root  ::= claim (" " claim){0,2}
claim ::= [A-Z] [^\[\].\n]{1,120} (" [" source "]"){1,2} "."
""")
DOCUMENTS = {
    "ferry-7": "The night ferry leaves Tromsø at 21:40.",
    "fares-2": "A deck ticket costs 310 kroner.",
}


def answer(retrieved: dict[str, str]) -> gm.Grammar:
    """One to three sentences, each with a citation."""
    return ANSWER.bind(source=list(retrieved))


if __name__ == "__main__":
    llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    context = "\n".join(f"[{name}] {text}" for name, text in DOCUMENTS.items())
    prompt = f"{context}\n\nWhen does the ferry leave? Cite your source in square brackets."
    print(llm.generate(prompt, answer(DOCUMENTS), max_tokens=400).value)
