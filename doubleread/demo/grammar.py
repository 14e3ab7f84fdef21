"""Expands a phrase grammar into text, and keeps the facts that the chosen phrases state.

The notation is described at the top of `fixtures/demo_phrases.toml`.
"""

import random
import re
from dataclasses import dataclass, field

_HEAD = re.compile(r"(?:([\d.]+)\* )?((?:\?\S+ )*)(.*)", re.DOTALL)
_MARK = re.compile(r"(\{[^}]+\}|<[^>]+>|\[[^\]]+\]|%)")


@dataclass(frozen=True)
class Phrase:
    weight: float
    guards: list[str]
    parts: list[str]

    @classmethod
    def parse(cls, source: str) -> Phrase:
        ((weight, guards, text), *_) = _HEAD.findall(source)
        parts = [part for part in _MARK.split(text) if part]
        return cls(float(weight or 1), [guard[1:] for guard in guards.split()], parts)


@dataclass
class Telling:
    """One text in the making."""

    rules: dict[str, list[Phrase]]
    rng: random.Random
    facts: dict[str, str] = field(default_factory=dict)
    repeated: dict[str, str] = field(default_factory=dict)

    def expand(self, rule: str) -> str:
        allowed = [p for p in self.rules[rule] if all(map(self._holds, p.guards))]
        (phrase,) = self.rng.choices(allowed, [p.weight for p in allowed])
        return "".join(map(self._write, phrase.parts))

    def _holds(self, guard: str) -> bool:
        if guard[0] == "!":
            return guard[1:] not in self.facts
        name, _, value = guard.partition("=")
        return self.facts.get(name) == value if value else name in self.facts

    def _write(self, part: str) -> str:
        inside = part[1:-1]
        match part[0]:
            case "{" if inside[0] == "=":
                if inside not in self.repeated:
                    self.repeated[inside] = self.expand(inside[1:])
                return self.repeated[inside]
            case "{":
                return self.expand(inside)
            case "<":
                name, _, value = inside.partition("=")
                self.facts[name] = value or "yes"
                return ""
            case "[":
                return self.rng.choice(inside.split("|"))
            case "%":
                return str(self.rng.randrange(10))
        return part
