"""An HTML outline whose headings come with each request: `python examples/outline.py`."""

import html

import gramask as gm

OUTLINE = gm.Template(r"""
root    ::= "<h1>" text "</h1>\n" section{sections}
section ::= "<h2>" heading "</h2>\n<ul>\n" point{1,points} "</ul>\n"
point   ::= "<li>" text "</li>\n"
text    ::= [^<>&\n]{1,80}
""")


def outline(headings: list[str], points: int = 3) -> gm.Grammar:
    # An argument is never grammar syntax, but it does become HTML.
    escaped = [html.escape(heading) for heading in headings]
    return OUTLINE.bind(heading=escaped, sections=len(headings), points=points)


if __name__ == "__main__":
    llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    headings = ["Growing", "Brewing"]
    prompt = f"Outline an article on tea in HTML, with the sections {' and '.join(headings)}."
    print(llm.generate(prompt, outline(headings)).value)
