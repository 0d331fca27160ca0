"""Git's help and a repository's names, put together as a `Command`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import gramask as gm
from gramask.languages.commands import Argument, Command, Option, shell
from gramask.languages.commands.asking import Installed
from gramask.languages.git import help
from gramask.languages.git.repository import Repository
from gramask.languages.git.signatures import (
    DEFAULT_SUBCOMMANDS,
    DEFAULT_TO_HEAD,
    REVISION_PLACEHOLDERS,
    SIGNATURES,
)
from gramask.languages.git.usage import Mention
from gramask.scope import guard

_HELP = Option(["-h", "--help"], final=True)
_NUMBER = Option(["-"], suffix=gm.regex(r"\d{1,9}"))
# Even after `--`, no word begins with a dash; write such a path as ./-name.
_PATHS = Argument(shell.OPERANDS, 0, None)
# Without this, `git diff ghost` could go on with `--no-index`. The environment holds the required
# options that were given.
_AFTER_SWITCH = guard(bool)


@dataclass(frozen=True)
class Describer:
    git: Installed
    repository: Repository | None

    def program(self) -> Command:
        page = help.top_page(self.git)
        # Git reads its own options by hand, and bundles none.
        options = [
            Option([each.name], suffix="=" + shell.ANY_WORDS)
            for each in page.options
            if each.name.startswith("--") and each.takes != "nothing"
        ]
        for each in page.options:
            final = each.name.endswith(("version", "help", "-path")) or each.name in ("-v", "-h")
            options.append(Option([each.name], [Argument()] * (each.takes == "value"), final=final))
        subcommands = {name: partial(self._command, name) for name in page.subcommands}
        return Command(options, subcommands=subcommands, joined=False, name="git")

    def _command(self, name: str) -> Command:
        page = help.page(self.git, name)
        if not page.subcommands:
            return self._leaf(page, self._signatures(name))
        subcommands = {sub: partial(self._subcommand, name, sub) for sub in page.subcommands}
        alternatives = []
        if name in DEFAULT_SUBCOMMANDS:
            default, signatures = DEFAULT_SUBCOMMANDS[name]
            if name == "reflog" and self.repository is None:
                signatures = ["text* --"]
            alternatives = [self._leaf(help.subpage(self.git, name, default), signatures)]
        options = self._options(page.options)
        return Command(options, (), subcommands, False, alternatives=alternatives)

    def _subcommand(self, name: str, sub: str) -> Command:
        return self._leaf(help.subpage(self.git, name, sub), self._signatures(f"{name} {sub}"))

    def _signatures(self, path: str) -> Sequence[str]:
        return SIGNATURES[path] if self.repository and path in SIGNATURES else ["text* --"]

    def _leaf(self, page: help.Page, signatures: Sequence[str]) -> Command:
        options = self._options(page.options)
        forms = [signature.rpartition(":") for signature in signatures]
        switching = {name for switches, _, _ in forms for name in switches.split()}
        usages = []
        for switches, _, signature in forms:
            own = set(switches.split())
            allowed = [
                option for option in options if switching.isdisjoint(set(option.names) - own)
            ]
            required = [name for option in allowed for name in option.names if name in own]
            if required or not own:
                usages += self._usage(Command(allowed, required=[required] * bool(own)), signature)
        return replace(usages[0], alternatives=usages[1:]) if usages else Command([_HELP])

    def _usage(self, command: Command, signature: str) -> list[Command]:
        """The command with these arguments; none if it needs a name that there is none of."""
        arguments = []
        for part in signature.removesuffix("--").split():
            text = shell.OPERANDS if "*" in part else shell.OPERAND
            word = self._word(part.rstrip("*!").split("|"), text)
            if word is None:
                if "!" in part:
                    return []
                break
            if command.required and word == text:
                word = _AFTER_SWITCH + word
            arguments.append(Argument(word, int("!" in part), None if "*" in part else 1))
        rest = _PATHS if signature.endswith("--") else None
        return [replace(command, arguments=arguments, rest=rest)]

    def _word(self, sorts: list[str], text: gm.Grammar) -> gm.Grammar | None:
        if sorts == ["text"] or self.repository is None:
            return text
        words = self.repository.words
        found: list[gm.Grammar | str] = [words[sort] for sort in sorts if sort in words]
        found += [sort.strip("'") for sort in sorts if sort.startswith("'")]
        return gm.choice(found) if found else None

    def _options(self, mentions: Sequence[Mention]) -> list[Option]:
        rows: dict[tuple[str, str, str], list[str]] = {}
        for each in mentions:
            rows.setdefault((each.row or each.name, each.takes, each.placeholder), []).append(
                each.name
            )
        options = [_HELP]
        for (_, takes, placeholder), names in rows.items():
            value: gm.Grammar | type[str] = str
            if self.repository and placeholder in REVISION_PLACEHOLDERS:
                value = self.repository.words["range"]
            if names == ["-"]:
                options.append(_NUMBER)
            elif takes == "optional":
                options.append(Option(names, [Argument(value, 0)], attached=True))
            else:
                options.append(Option(names, [Argument(value)] * (takes == "value")))
            if DEFAULT_TO_HEAD.intersection(names):
                options.append(Option(names, final=True))
        return options
